"""A Hypothesis strategy for the text of scope grammars."""

from hypothesis import strategies as st

HEAD = 'terminal a ~ Colour("#c02020") + Alike(0.2)\nterminal b ~ Colour("#2020c0")\n'

COUNTS = ["Poisson(1.5)", "1 + Poisson(1)", "Binomial(3, 0.5)", "Integer(0, 3)", "Bernoulli(0.6)"]
COUNTS += ["Binomial(floor(width / 150), 0.5)", "2 * Bernoulli(0.5)"]
SHARES = ["Uniform(0.1, 0.3)", "Beta(3, 12)", "LogNormal(-1.8, 0.3)", "0.1 + Beta(0.7, 0.7) * 0.1"]
WEIGHTS = ["1", "0.3", "width / 300", "1 if height > 100 else 0", "0.5 + k % 2"]

# Each takes {child}, {count}, {share}.
BODIES = [
    "{child}(0) at scope\n scope ~ Inside(area = Beta(4, 2))",
    "{child}(i) at around(p[i], y, w, height / 2) for i in n\n n ~ {count}\n w ~ {share} * width\n"
    " p[i] ~ Spaced(left, right, size = w, gaps = 2)",
    "{child}(1) at around(x, p[i], width, h[i]) for i in n\n n ~ {count}\n h[i] ~ {share} * height\n"
    " s ~ Inside(area = Uniform(0.5, 0.9))\n p[i] ~ Spaced(s.top, s.bottom, size = h[i], gaps = 0.8)",
    "{child}(n) at box(s[i].start, top, s[i].end, bottom) for i in n\n n ~ {count}\n"
    " s[i] ~ Split(left, right, evenness = 2)",
    "{child}(j) at box(s[j].start, t[i].start, s[j].end, t[i].end) for i in m for j in n if on[i, j]\n"
    " m ~ {count}\n n ~ Integer(0, 2)\n on[i, j] ~ Bernoulli(0.7)\n"
    " s[j] ~ Split(left, right, 3)\n t[i] ~ Split(top, bottom, 1)",
    "{child}(0) at q[i] for i in n\n n ~ {count}\n q[i] ~ Inside(area = Beta(2, 20))\n require disjoint(q)",
    "{child}(0) at around(left + (i + 0.5) * d, y, w[n - 1 - i], height) for i in n\n n ~ {count}\n"
    " d ~ {share} * width\n w[i] ~ Uniform(0.3, 0.9) * d\n require sum(w) < 0.4 * width",
    "{child}(0) at box(s[i].start, top, s[i].end, bottom) for i in floor(width / w)\n"
    " w ~ Uniform(0.3, 1.2) * width\n s[i] ~ Split(left, right, 2)",
    "{child}(0) at around(p[i], y, 4, 9) for i in n + 1, a at around(x, r[j], 9, 4) for j in n\n"
    " n ~ {count}\n p[i] ~ Spaced(left, right, 0, 2)\n r[j] ~ Spaced(top, bottom, 0, 1)",
    "{child}(0) at around(x + dx, y, w, height), b at around(x, y, w / 2, height / 2) if dx > 0\n"
    " w ~ {share} * width\n dx ~ Normal(0, w / 4)",
    "{child}(0) at box(s[i].start, top, s[i].end, bottom) for i in 2 * n + 1 if i % 2, a for j in n\n"
    " n ~ {count}\n s[i] ~ Split(left, right, 1.5)",
    "{child}(0) at around(x, y, w, height / 2)\n w ~ {share} * width",
    "{child}(0) at box(left, top, cut, bottom), {child}(1) at box(cut, top, right, bottom)\n"
    " cut ~ Uniform(left, right)\n require cut - left > 0.1 * width",
]


@st.composite
def _rule(draw, name, child):
    count, share = draw(st.sampled_from(COUNTS)), draw(st.sampled_from(SHARES))
    text = ""
    for body in draw(st.lists(st.sampled_from(BODIES), min_size=1, max_size=3)):
        text += f"{name}(k) -> {body.format(child=child, count=count, share=share)}\n"
        text += f" weight {draw(st.sampled_from(WEIGHTS))}\n"
    return text + f"{name}(k) -> {draw(st.sampled_from(['a', 'b', 'empty']))}\n weight 0.4\n"


@st.composite
def grammar_texts(draw):
    text = HEAD + "Start -> Outer(0)\n" + draw(_rule("Outer", "Inner")) + draw(_rule("Inner", "Leaf"))
    text += "Leaf(k) -> a\nLeaf(k) -> b\n weight k\n"
    if draw(st.booleans()):
        text += "Leaf(k) -> b, Leaf(1) at around(x, y, width * s, height * s)\n"
        text += " s ~ Uniform(0.5, 0.9)\n weight 0.5\n"
    return text
