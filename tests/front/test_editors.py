"""The language server, through a real client over standard input and output, and the TextMate grammar."""

import asyncio
import json
import re
import sys
from pathlib import Path

import pytest

from dsl.editing.navigation import BUILT_IN, KEYWORDS
from dsl.syntax.reading import lexer

pytest.importorskip("pygls")
from lsprotocol import types
from pygls.lsp.client import LanguageClient

ROOT = Path(__file__).resolve().parents[2]
TEXT = """\
import "looks.grammar"
Shelf -> book at around(c[i], y, 𝑤, height) for i in 3
    c[i] ~ Spaced(left, right, 𝑤 + margn)
    𝑤 ~ Uniform(5,9)  # of a spine
"""  # noqa: RUF001 (a letter that takes two UTF-16 units)


class Editor:
    def __init__(self, path):
        self.loop = asyncio.new_event_loop()
        self.document = types.TextDocumentIdentifier(path.as_uri())
        self.client, self.published = LanguageClient("test", "1"), asyncio.Queue()

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def receive(params):
            self.published.put_nowait(params.diagnostics)

        self.run(lambda: self.client.start_io(sys.executable, "-m", "dsl", "lsp", cwd=ROOT))
        self.run(lambda: self.client.initialize_async(types.InitializeParams(types.ClientCapabilities())))

    def run(self, start):
        async def wait():
            return await asyncio.wait_for(start(), 30)

        return self.loop.run_until_complete(wait())

    def open(self, text):
        item = types.TextDocumentItem(self.document.uri, "grammar", 1, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return self.run(self.published.get)

    def type(self, text):
        document = types.VersionedTextDocumentIdentifier(2, self.document.uri)
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        return self.run(self.published.get)

    def ask(self, what, line, character):
        params = getattr(types, f"{what.title()}Params")(self.document, types.Position(line, character))
        return self.run(lambda: self.client.protocol.send_request_async(f"textDocument/{what}", params))

    def close(self):
        self.run(lambda: self.client.shutdown_async(None))
        self.client.exit(None)
        self.run(self.client.stop)
        self.loop.close()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my grammars")
    (folder / "looks.grammar").write_text('margin = 2\n# A red spine.\nterminal book ~ Colour("#c8281e")\n')
    (folder / "broken.grammar").write_text("n = q\n")
    return folder


@pytest.fixture(scope="module")
def editor(folder):
    editor = Editor(folder / "shelf.grammar")
    yield editor
    editor.close()


def test_diagnostics_follow_the_typing(editor):
    (diagnostic,) = editor.open(TEXT.replace("\n", "\r\n"))
    assert "did you mean `margin`" in diagnostic.message
    assert diagnostic.range == types.Range(types.Position(2, 36), types.Position(2, 41))
    assert not editor.type(TEXT.replace("margn", "margin"))
    (warning,) = editor.type(TEXT.replace("margn", "margin") + "spare = 1")
    assert warning.severity == types.DiagnosticSeverity.Warning


def test_a_mistake_in_an_import_is_shown_at_the_import(editor):
    (diagnostic,) = editor.open('import "looks.grammar"\nimport "broken.grammar"')
    assert (diagnostic.range.start.line, "broken.grammar:1:5" in diagnostic.message) == (1, True)


def test_hover(editor):
    editor.open(TEXT)
    assert "Spaced(lo, hi, size, gaps)" in editor.ask("hover", 2, 13).contents.value
    assert "A red spine." in editor.ask("hover", 1, 10).contents.value
    assert "of a spine" in editor.ask("hover", 1, 33).contents.value
    assert editor.ask("hover", 1, 7) is None


def test_definition(editor, folder):
    editor.open(TEXT)
    (terminal,) = editor.ask("definition", 1, 10)
    assert (terminal.uri, terminal.range.start) == ((folder / "looks.grammar").as_uri(), types.Position(2, 9))
    (index,) = editor.ask("definition", 2, 6)
    assert (index.uri, index.range.start) == (editor.document.uri, types.Position(1, 49))


def test_completion_in_a_line_that_does_not_parse_yet(editor):
    def offered(ending):
        editor.open(TEXT + ending)
        return {item.label for item in editor.ask("completion", 4, len(ending))}

    assert {"Normal", "margin", "c", "i", "width"} <= offered("    d ~ (No")
    assert "c" not in offered("Other -> ")
    assert "Colour" in offered("terminal a ~ ") - offered("    d ~ ")
    assert {"start", "left"} <= offered("    d = c[i].") - {"Normal"}
    assert not offered("# No")


def test_formatting(editor):
    editor.open(TEXT)
    params = types.DocumentFormattingParams(editor.document, types.FormattingOptions(4, True))
    (edit,) = editor.run(lambda: editor.client.text_document_formatting_async(params))
    assert edit.new_text == TEXT.replace("5,9", "5, 9")


def test_every_built_in_name_is_described_and_coloured():
    assert {word for word in lexer().literals if word.isalpha()} <= set(KEYWORDS)
    rules = json.loads((ROOT / "editors/vscode/syntaxes/grammar.tmLanguage.json").read_text())["patterns"]
    specific = [rule["match"] for rule in rules if rule.get("name") != "entity.name.type.grammar"]
    for meaning in BUILT_IN:
        text = f"  {meaning.name}" if meaning.role == "keyword" else f"{meaning.name}("
        assert any(re.search(expression, text) for expression in specific), meaning.name
