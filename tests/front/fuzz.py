"""Coverage-guided fuzzing of the front end, by hand: `python tests/front/fuzz.py -max_total_time=60`.

Needs `pip install atheris`. The tests use `exercise` too.
"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def exercise(text):
    """Any text gives a program or a GrammarError. If it has a layout, that is stable and means the same."""
    from dsl.editing.formatting import formatted
    from dsl.editing.navigation import Outline
    from dsl.errors import GrammarError
    from dsl.loading import check_source
    from dsl.sources import make_source
    from dsl.syntax.reading import lexer, read

    def comments(source):
        return [
            token.text.rstrip() for row in lexer().rows(source) for token in row if token.type == "COMMENT"
        ]

    with suppress(GrammarError):
        source = make_source("fuzz", text, ROOT / "tests/front/wrong")
        try:
            diagnostics = check_source(source).warnings
        except GrammarError as error:
            diagnostics = error.diagnostics
            assert str(error)
        for diagnostic in diagnostics:
            span = diagnostic.span
            assert span.source.text.count("\n", 0, span.start) + 1 == span.line
            assert span.start - span.source.text.rfind("\n", 0, span.start) == span.column
        outline = Outline(source)
        outline.meanings(len(source.text) // 2)
        assert isinstance(outline.completions(len(source.text) // 2), list)

        tidy = make_source("tidy", formatted(source), source.folder)
        again = read(tidy)
        assert not again.mistakes
        assert again.declarations == read(source).declarations
        assert comments(tidy) == comments(source)
        assert formatted(tidy) == tidy.text


if __name__ == "__main__":
    import atheris

    sys.path.insert(0, str(ROOT))
    with atheris.instrument_imports(include=["dsl"]):
        exercise("terminal a, b\npattern p -> a b")
    with tempfile.TemporaryDirectory() as corpus:
        seeds = [corpus, str(ROOT / "tests/front/wrong"), str(ROOT / "grammars")]
        options = ["-max_len=1500", "-timeout=5", *sys.argv[1:]]
        atheris.Setup([sys.argv[0], *seeds, *options], lambda data: exercise(data.decode(errors="ignore")))
        atheris.Fuzz()
