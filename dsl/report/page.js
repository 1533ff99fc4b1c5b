"use strict";
// Names and grammars are users' text: they go in as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const facts = JSON.parse(byId("facts").textContent);
const [width, height] = facts.size;
const { nodes } = facts;
const SAME_OBJECT = 0.5; // the overlap at which two boxes are one thing
const WEAKEST_SHOWN = 0.2; // of the best evidence for the same symbol

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function draw(parent, tag, attributes, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  parent.append(element);
}

function grouped(things, key) {
  const groups = new Map();
  for (const thing of things) {
    if (!groups.has(key(thing))) groups.set(key(thing), []);
    groups.get(key(thing)).push(thing);
  }
  return groups;
}

// Geometry

function corners({ box: [left, top, right, bottom], polygon }) {
  return polygon ?? [[left, top], [right, top], [right, bottom], [left, bottom]];
}

const outline = (thing) => `M${corners(thing).join("L")}Z`;
const area = ([left, top, right, bottom]) => Math.max(right - left, 0) * Math.max(bottom - top, 0);

function overlap({ box: a }, { box: b }) {
  const shared = area([Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])]);
  return shared / (area(a) + area(b) - shared);
}

function contains(thing, x, y) {
  return corners(thing).every(([x0, y0], number, all) => {
    const [x1, y1] = all[(number + 1) % all.length];
    return (x1 - x0) * (y - y0) >= (y1 - y0) * (x - x0);
  });
}

// What was found, and what was passed over

const childrenOf = grouped(nodes, (node) => nodes[node.parent]);
const found = nodes.filter((node) => node.score !== null);
const foundAs = grouped(found, (node) => node.symbol);
const candidates = [...facts.candidates, ...facts.matches].sort((a, b) => b.evidence - a.evidence);
const isTaken = (candidate) =>
  (foundAs.get(candidate.symbol) ?? []).some((node) => overlap(node, candidate) >= SAME_OBJECT);

function passedOver() {
  const shown = [];
  const rivals = grouped(candidates, (candidate) => candidate.symbol);
  for (const candidate of candidates) {
    const isNew = (other) => overlap(other, candidate) < 0.2;
    const isStrong = candidate.evidence > Math.max(0, WEAKEST_SHOWN * rivals.get(candidate.symbol)[0].evidence);
    if (isStrong && shown.length < 300 && found.every(isNew) && shown.every(isNew)) shown.push(candidate);
  }
  return shown;
}

// Pointing at things

const title = (node) => node.symbol + (node.index?.length ? `[${node.index.join(", ")}]` : "");
const isEmpty = (node) => node.score === null && !childrenOf.has(node);
const number = (value) => (value === null ? "?" : String(+value.toFixed(Math.abs(value) < 10 ? 2 : 0)));
const signed = (value) => (value > 0 ? "+" : "") + number(value);

function spelt(value) {
  if (Array.isArray(value)) return `[${value.map(spelt).join(", ")}]`;
  if (value && typeof value === "object") return `(${assignments(value)})`;
  return typeof value === "number" ? number(value) : String(value);
}

const assignments = (values) => Object.entries(values).map(([key, value]) => `${key} = ${spelt(value)}`).join(", ");

function scrollTo(pane, element) {
  const top = element.offsetTop - pane.scrollTop;
  if (top < 0 || top > pane.clientHeight - 40) pane.scrollTop = element.offsetTop - 30;
}

function showSource(file) {
  byId("source-choice").value = file;
  const lines = facts.sources[file].text.trimEnd().split("\n");
  byId("source").replaceChildren();
  for (const line of lines) byId("source").append(make("li", {}, line || " "));
}

function light(thing) {
  for (const element of document.querySelectorAll(".lit")) element.classList.remove("lit");
  for (const id of ["lit", "lit-edge"]) byId(id).setAttribute("d", outline(thing));
  byId("attributes").textContent = `${title(thing)}: ${assignments({ box: thing.box, ...thing.attributes })}`;
  thing.row?.classList.add("lit");
  if (!thing.lines?.length) return;
  const [[file, first]] = thing.lines;
  if (+byId("source-choice").value !== file) showSource(file);
  const lines = byId("source").children;
  for (const [each, line] of thing.lines) if (each === file) lines[line - 1].classList.add("lit");
  scrollTo(byId("source"), lines[first - 1]);
}

function pointable(element, thing) {
  element.tabIndex = 0;
  element.onmouseenter = element.onfocus = () => light(thing);
  return element;
}

const link = (thing, text = title(thing)) => pointable(make("span", { className: "link" }, text), thing);

// The tree. Branches are built when first opened, as a word may have 100,000 nodes.

function branch(node) {
  const children = childrenOf.get(node);
  const note = children ? `(${children.length})` : isEmpty(node) ? "-> empty" : `score ${number(node.score)}`;
  node.row = pointable(make(children ? "summary" : "div", { className: "node" }, `${title(node)} ${note}`), node);
  if (!children) return node.row;
  return make("details", { ontoggle: () => fill(node) }, node.row);
}

function fill(node) {
  const details = node.row.parentNode;
  if (details.children.length === 1) for (const child of childrenOf.get(node)) details.append(branch(child));
}

function ancestors(node) {
  return node.parent === null ? [] : [...ancestors(nodes[node.parent]), nodes[node.parent]];
}

function reveal(node) {
  for (const ancestor of ancestors(node)) {
    fill(ancestor);
    ancestor.row.parentNode.open = true;
  }
  scrollTo(byId("tree"), node.row);
}

// Why a place was, or was not, taken

function comparison(match) {
  const pictures = match.pictures.map((src, side) => make("img", { src, alt: side ? "reference" : "labelled" }));
  const caption = `${match.symbol} ${signed(match.evidence)}${isTaken(match) ? ", found" : ""}`;
  const error = make("div", { className: "quiet" }, `error ${number(match.attributes.error)}`);
  return pointable(make("figure", {}, ...pictures, make("figcaption", {}, caption, error)), match);
}

// A headline and advice. Something small may have been missed on something large that was found.
function verdict(taken, best, scope) {
  if (!taken.length) return whyMissed(best, scope);
  const headline = `Found: ${taken.map((node) => node.symbol).join(" and ")}.`;
  if (!facts.hasProductions) return [headline, ""];
  const smaller = best.filter((each) => taken.every((node) => area(each.box) < SAME_OBJECT * area(node.box)));
  const others = smaller.filter((each) => taken.every((node) => node.symbol !== each.symbol));
  if (others.length) {
    const [reason, advice] = whyMissed(others, scope);
    return [`${headline} ${reason}`, advice];
  }
  const speaksFor = (each) => each.evidence > 0 && taken.some((node) => node.symbol === each.symbol);
  const support = best.some(speaksFor) ? "" : "It rests on the layout: no candidate here speaks for it. ";
  return [headline, `${support}Nothing smaller here looked like another terminal.`];
}

function whyMissed(best, scope) {
  const [first] = best;
  if (!first) {
    const advice = facts.hasProductions
      ? "If something is here, change or train its terminal's look; the evidence maps show what was seen."
      : "No pattern came close. Check the terminals' colours, and the stretch and tilt that are tolerated.";
    return ["Nothing here looked like anything in the grammar.", advice];
  }
  if (first.evidence <= 0) {
    const advice = first.attributes
      ? "Its error is above the tolerated one."
      : "A box here would lower the score, unless the layout insists on one.";
    return [`The evidence is against: the best ${first.symbol} here has ${signed(first.evidence)}.`, advice];
  }
  const seen = `There is evidence for ${first.symbol} here (${signed(first.evidence)}), but`;
  if (!facts.hasProductions) return [`${seen} an overlapping match was preferred.`, ""];
  const doubt = facts.search?.agreed === false ? " The chains disagreed, so try a higher --effort too." : "";
  if (isEmpty(scope)) {
    const advice = "Filling it as the grammar allows costs more than it gains, or the search missed it.";
    return [`${seen} ${title(scope)} was left empty.`, advice + doubt];
  }
  const advice = "Making one breaks a rule, costs more than it gains, or was missed by the search.";
  return [`${seen} the layout of ${title(scope)} has no place for it.`, advice + doubt];
}

function explain(x, y) {
  const here = (thing) => contains(thing, x, y);
  const taken = found.filter(here);
  const best = [...grouped(candidates.filter(here), (each) => each.symbol).values()].map(([first]) => first);
  const scopes = nodes.filter((node) => node.score === null && here(node));
  const smallest = scopes.reduce((a, b) => (area(b.box) <= area(a.box) ? b : a), nodes[0]);
  const node = taken.at(-1) ?? smallest;
  const [headline, advice] = verdict(taken, best, smallest);
  const listed = (items, separator) => items.flatMap((item) => [separator, item]).slice(1);
  const offers = best.slice(0, 6).map((each) => link(each, `${each.symbol} ${signed(each.evidence)}`));
  byId("why").replaceChildren(
    ...best.filter((each) => each.pictures).slice(0, 1).map(comparison),
    make("p", { className: "verdict" }, headline),
    make("p", {}, advice),
    make("p", {}, "Candidates here, in log-odds: ", ...(offers.length ? listed(offers, ", ") : ["none"])),
    make("p", {}, "In the tree: ", ...listed([...ancestors(node), node].map((each) => link(each)), " > ")),
  );
  byId("spot").setAttribute("d", `M${x},${y}h0`);
  reveal(node);
  light(node);
}

// Filling the page

function showPicture() {
  const picture = byId("picture");
  picture.setAttribute("viewBox", `0 0 ${width} ${height}`);
  for (const id of ["photo", "map"]) {
    byId(id).setAttribute("width", width);
    byId(id).setAttribute("height", height);
  }
  byId("photo").setAttribute("href", facts.photo);
  for (const [id, things] of [["found", found], ["unused", passedOver()]]) {
    for (const [symbol, group] of grouped(things, (thing) => thing.symbol)) {
      draw(byId(id), "path", { d: group.map(outline).join(""), stroke: `rgb(${facts.colours[symbol]})` });
    }
  }
  facts.maps.forEach(([label], value) => byId("map-choice").append(make("option", { value }, label)));
  byId("map-choice").parentNode.hidden = !facts.maps.length;
  byId("controls").onchange = () => {
    for (const id of ["found", "unused"]) byId(id).style.display = byId(`show-${id}`).checked ? "" : "none";
    const map = facts.maps[byId("map-choice").value];
    byId("legend").hidden = !map;
    byId("map").style.display = map ? "" : "none";
    if (map) byId("map").setAttribute("href", map[1]);
  };
  picture.onclick = (event) => explain(...pointed(event));
  picture.onwheel = zoom;
}

function pointed({ clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(byId("picture").getScreenCTM().inverse());
  return [x, y];
}

function zoom(event) {
  const view = byId("picture").viewBox.baseVal;
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  const share = clamp((view.width / width) * (event.deltaY < 0 ? 0.8 : 1.25), 1 / 32, 1);
  const factor = (share * width) / view.width;
  if (Math.abs(factor - 1) < 1e-3) return; // then the page scrolls
  event.preventDefault();
  const [x, y] = pointed(event);
  view.x = clamp(x - (x - view.x) * factor, 0, width * (1 - share));
  view.y = clamp(y - (y - view.y) * factor, 0, height * (1 - share));
  view.width = width * share;
  view.height = height * share;
}

function showSearch({ traces, moves }) {
  byId("search-section").hidden = false;
  const plot = byId("trace");
  const scores = traces.flat().filter((score) => score !== null);
  const low = scores.reduce((a, b) => Math.min(a, b), facts.logOdds);
  const high = scores.reduce((a, b) => Math.max(a, b), facts.logOdds);
  const steps = Math.max(1, ...traces.map((trace) => trace.length - 1));
  const level = (score) => 190 - (175 * ((score ?? low) - low)) / (high - low || 1);
  traces.forEach((trace, chain) => {
    const points = trace.map((score, step) => [55 + (455 * step) / steps, level(score)]).join(" ");
    draw(plot, "polyline", { points, stroke: `hsl(${210 + 137 * chain} 70% 50%)` });
  });
  draw(plot, "polyline", { points: "55,10 55,195 510,195", stroke: "gray" });
  for (const score of new Set([low, high])) {
    draw(plot, "text", { x: 50, y: level(score) + 4, "text-anchor": "end" }, number(score));
  }
  draw(plot, "text", { x: 510, y: 210, "text-anchor": "end" }, `${steps} rounds`);
  for (const [move, [proposed, accepted]] of moves) {
    const share = proposed ? accepted / proposed : 0;
    const percent = proposed ? `${(100 * share).toFixed(1)}%` : "";
    const cells = [move, proposed.toLocaleString("en"), percent, make("meter", { value: share })];
    byId("moves").append(make("tr", {}, ...cells.map((cell) => make("td", {}, cell))));
  }
}

function showSummary() {
  document.title = byId("name").textContent = facts.name;
  const counts = [...foundAs].map(([symbol, group]) => `${group.length} ${symbol}`).join(", ");
  const notes = [`${width}x${height}`, counts || "nothing found", `log-odds ${number(facts.logOdds)}`];
  notes.push(`seed ${facts.seed}`);
  if (facts.straightened) notes.push("straightened before parsing");
  if (facts.search) notes.push(facts.search.agreed ? "the chains agreed" : "the chains did not agree");
  byId("summary").textContent = notes.join(" · ");
}

showSummary();
showPicture();
facts.sources.forEach(({ name }, value) => byId("source-choice").append(make("option", { value }, name)));
byId("source-choice").onchange = (event) => showSource(+event.target.value);
showSource(0);
byId("tree").append(branch(nodes[0]));
reveal(found[0] ?? nodes[0]);
const compared = facts.matches.filter((match) => match.pictures);
byId("matches-section").hidden = !compared.length;
byId("matches").append(...compared.map(comparison));
if (facts.search) showSearch(facts.search);
