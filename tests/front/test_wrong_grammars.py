"""Each file in `wrong/` ends with the messages that it must get, one on each `#!` line."""

from pathlib import Path

import pytest

from dsl.errors import GrammarError
from dsl.loading import load_program, read_program

WRONG = sorted((Path(__file__).parent / "wrong").glob("*.grammar"))


@pytest.mark.parametrize("path", WRONG, ids=lambda path: path.stem)
def test_message(path):
    expected = [line[3:] for line in path.read_text("utf-8").splitlines() if line.startswith("#! ")]
    try:
        found = load_program(path).warnings
    except GrammarError as error:
        found = error.diagnostics
    assert expected
    assert [str(each).splitlines()[0].removeprefix(f"{path}:") for each in found] == expected


def message_of(text):
    with pytest.raises(GrammarError) as caught:
        read_program(text)
    return str(caught.value)


def test_the_caret_is_under_the_token_despite_tabs_and_wide_characters():
    assert message_of("terminal a\nA -> a\n\t窓 = 1 + q").splitlines() == [
        "<text>:3:10: `q` is not defined",
        "        窓 = 1 + q",
        "                 ^",
    ]


def test_a_long_line_is_cut_round_the_caret():
    _, line, caret = message_of("n = " + "1 + " * 5000 + "q" + " + 1" * 5000).splitlines()
    assert len(line) < 260
    assert line[len(caret) - 1] == "q"


def test_checking_stops_after_fifty_mistakes():
    message = message_of("@\n" * 10_000)
    assert message.count("<text>:") == 51
    assert message.endswith("checking stopped here")
