"""Runs what the docs show. `docs/contributing.md` says how a page is read."""

import argparse
import ast
import re
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import pytest

import dsl
from dsl.commands import COMMANDS
from dsl.editing.formatting import formatted
from dsl.loading import load_program
from dsl.sources import SHIPPED
from dsl.syntax.signatures import DISTRIBUTIONS, EVIDENCE, FUNCTIONS

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(<!-- not run: .*-->\n+)?```(\w*)\n((?:.*\n)*?)```$", re.MULTILINE)
COMMAND = re.compile(r"(?:^|[ /])python3? -m dsl ((?:[^|>&;\n'\"]|'[^']*'|\"[^\"]*\")*)")
INPUTS = ("grammar", "grammars", "images", "annotations", "samples", "paths", "maps", "ids", "backgrounds")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def photo():
    grammar = dsl.load("array.grammar")
    return grammar.render(max(grammar.samples(3, (160, 200)), key=lambda word: len(word.detections)))


def exists(name):
    return any(
        (folder / f"{name}{suffix}").exists() for folder in (Path(), SHIPPED) for suffix in ("", ".grammar")
    )


def can_run(words):
    """Parses the options, which must be right in any case, and says whether the inputs are at hand."""
    if "--help" in words:
        return True
    assert words[0] in COMMANDS
    parser = argparse.ArgumentParser(allow_abbrev=False)
    import_module(f"dsl.commands.{words[0]}").add_arguments(parser)
    parser.add_argument("--set")
    options = vars(parser.parse_intermixed_args(words[1:]))
    given = [options.get(name) or [] for name in INPUTS]
    inputs = [path for value in given for path in (value if isinstance(value, list) else [value])]
    never_ends = words[0] == "lsp" or options.get("watch")
    return all(map(exists, inputs)) and not never_ends and not options.get("scheduler")


def save_grammar(text):
    name = re.match(r"# (\S+\.grammar)\n", text)
    (path := Path(name[1] if name else "unnamed.grammar")).write_text(text, "utf-8")
    program = load_program(path)
    assert not program.warnings, program.warnings[0]
    assert formatted(program.sources[0]) == text
    if program.start or program.patterns:
        grammar = dsl.load(path)
        assert grammar.sample() in grammar


def run_python(text, namespace):
    code = ast.parse(text)
    saved = re.findall(r'save\("([^"]+)"', text)
    named = re.findall(r'"([\w./-]+\.(?:grammar|png|jpg|json))"', text)
    if all(name in saved or exists(name) for name in named):
        exec(compile(code, "the docs", "exec"), namespace)
        for name in [name for name in namespace if name.startswith("test_")]:
            namespace.pop(name)()


@each_page
def test_what_a_page_shows_works(page, photo, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    for name in ("photo.jpg", "photos/a.jpg"):
        photo.save(name)
    shutil.copytree(ROOT / "docs/pictures", "docs/pictures")
    shutil.copytree(SHIPPED, "grammars")
    namespace = {}
    for is_exempt, language, text in BLOCK.findall(page.read_text("utf-8")):
        if language == "grammar":
            save_grammar(text)
        elif language == "python":
            ast.parse(text) if is_exempt else run_python(text, namespace)
        elif language in ("sh", "bash", "console", ""):
            for line in text.replace("\\\n", " ").splitlines():
                for words in (shlex.split(found, comments=True) for found in COMMAND.findall(line)):
                    if can_run(words) and not is_exempt:
                        done = cli(*words)
                        assert done.status == 0, f"{line}\n{done.err}"
                    else:
                        assert page.name != "tutorial.md", f"the tutorial cannot be followed at: {line}"


def test_the_reference_has_every_built_in():
    reference = (ROOT / "docs/language.md").read_text("utf-8")
    assert [name for name in (*FUNCTIONS, *DISTRIBUTIONS, *EVIDENCE) if f"{name}(" not in reference] == []


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text("utf-8")))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_with_real_options(command, cli):
    examples = COMMAND.findall(cli(command, "--help").out.partition("Example")[2])
    assert examples
    for example in examples:
        can_run(shlex.split(example))
