"""The language server: the protocol's side of checking, navigation and formatting."""

from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from dsl.editing.formatting import formatted
from dsl.editing.navigation import CALLED, SYMBOLS, Meaning, Outline
from dsl.errors import Diagnostic, GrammarError, Source, Span
from dsl.loading import Overrides, check_source
from dsl.sources import make_source
from dsl.syntax.reading import lexer

ITEM_KINDS = {
    **dict.fromkeys(CALLED, types.CompletionItemKind.Function),
    **dict.fromkeys(SYMBOLS, types.CompletionItemKind.Class),
    "keyword": types.CompletionItemKind.Keyword,
    "constant": types.CompletionItemKind.Constant,
    "field": types.CompletionItemKind.Field,
}
START = types.Position(0, 0)


class GrammarServer(LanguageServer):
    def source(self, uri: str) -> Source:
        path = Path(to_fs_path(uri) or "untitled")
        return make_source(str(path), self.workspace.get_text_document(uri).source, path.parent)

    def place(self, params: types.TextDocumentPositionParams) -> tuple[Outline, int]:
        """The document's outline, and the offset of the cursor in it."""
        source = self.source(params.text_document.uri)
        lines = source.text.split("\n")
        position = self.workspace.position_codec.position_from_client_units(lines, params.position)
        offset = sum(len(line) + 1 for line in lines[: position.line]) + position.character
        return Outline(source), offset

    def range(self, span: Span) -> types.Range:
        """To the end of the span, or of its first line."""
        before = span.source.text[span.start - span.column + 1 : span.start]
        width = self.workspace.position_codec.client_num_units
        start, length = width(before), width(span.text.partition("\n")[0])
        return types.Range(
            types.Position(span.line - 1, start), types.Position(span.line - 1, start + length)
        )

    def diagnose(self, uri: str, constants: Overrides) -> list[types.Diagnostic]:
        source = None
        try:
            found = check_source(source := self.source(uri), constants).warnings
        except GrammarError as error:
            if not (found := error.diagnostics):
                return [
                    types.Diagnostic(types.Range(START, START), str(error), types.DiagnosticSeverity.Error)
                ]
        return [self._diagnostic(each, source or each.span.source) for each in found]

    def _diagnostic(self, diagnostic: Diagnostic, source: Source) -> types.Diagnostic:
        span, message = diagnostic.span, diagnostic.message
        if span.source is not source:
            message = f"{span.source.name}:{span.line}:{span.column}: {message}"
            span = _import_line(source, Path(span.source.name).stem)
        severity = (
            types.DiagnosticSeverity.Warning if diagnostic.is_warning else types.DiagnosticSeverity.Error
        )
        return types.Diagnostic(self.range(span), message, severity, source="grammar")


def _import_line(source: Source, stem: str) -> Span:
    """Where to show a mistake of an imported file: at the import that names it, else at the first."""
    imports = [line.tokens[-1].span for line in lexer().lines(source) if line.tokens[0].text == "import"]
    return min(imports, key=lambda span: stem not in span.text, default=Span(source, 1, 1, 0, 0))


def _described(meanings: list[Meaning]) -> types.MarkupContent:
    code = "\n".join(meaning.code for meaning in meanings)
    summary = "".join(f"\\{c}" if c in "<>[]\\" else c for c in meanings[0].summary)
    text = f"````grammar\n{code}\n````\n*{meanings[0].role}* {summary}"
    return types.MarkupContent(types.MarkupKind.Markdown, text.strip())


def _version() -> str:
    try:
        return version("image-grammars")
    except PackageNotFoundError:
        return "unknown"


def make_server(constants: Overrides) -> GrammarServer:
    server = GrammarServer(
        "image-grammars", _version(), text_document_sync_kind=types.TextDocumentSyncKind.Full
    )

    def publish(uri: str, diagnostics: list[types.Diagnostic]) -> None:
        server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics))

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeTextDocumentParams) -> None:
        publish(params.text_document.uri, server.diagnose(params.text_document.uri, constants))

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(params: types.DidSaveTextDocumentParams) -> None:
        for document in list(server.workspace.text_documents.values()):  # any of them may import this one
            publish(document.uri, server.diagnose(document.uri, constants))

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        publish(params.text_document.uri, [])

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def hover(params: types.TextDocumentPositionParams) -> types.Hover | None:
        outline, offset = server.place(params)
        return types.Hover(_described(meanings)) if (meanings := outline.meanings(offset)) else None

    @server.feature(types.TEXT_DOCUMENT_DEFINITION)
    def definition(params: types.TextDocumentPositionParams) -> list[types.Location]:
        outline, offset = server.place(params)

        def uri(source: Source) -> str:
            return (
                params.text_document.uri
                if source is outline.source
                else Path(source.name).absolute().as_uri()
            )

        spans = [meaning.span for meaning in outline.meanings(offset) if meaning.span]
        return [types.Location(uri(span.source), server.range(span)) for span in spans]

    @server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["."]))
    def completion(params: types.TextDocumentPositionParams) -> list[types.CompletionItem]:
        outline, offset = server.place(params)
        return [
            types.CompletionItem(
                meaning.name,
                kind=ITEM_KINDS.get(meaning.role, types.CompletionItemKind.Variable),
                detail=meaning.role,
                documentation=_described([meaning]),
            )
            for meaning in outline.completions(offset)
        ]

    @server.feature(types.TEXT_DOCUMENT_FORMATTING)
    def formatting(params: types.DocumentFormattingParams) -> list[types.TextEdit]:
        try:
            text = formatted(source := server.source(params.text_document.uri))
        except GrammarError:
            return []  # the diagnostics already say why
        whole = types.Range(START, types.Position(source.text.count("\n") + 1, 0))
        return [types.TextEdit(whole, text)] if text != source.text else []

    return server
