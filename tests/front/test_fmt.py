from pathlib import Path

import pytest

from dsl.editing.formatting import formatted
from dsl.sources import SHIPPED, make_source

UNTIDY = """

terminal  a,b~Colour( "#102030" )#red
A( )->a at around (x,y,w [i],- 3*-w[ 0 ])
  for i in 2,
b
# about w
\tw[i]~fit Normal(3/2,1 /2)


  # the end
pattern p->(a^n b)*a ^(2*n)(a|b) *
 require(n>=1)"""
TIDY = """\
terminal a, b ~ Colour("#102030")  #red
A() -> a at around(x, y, w[i], -3 * -w[0])
        for i in 2,
        b
    # about w
    w[i] ~ fit Normal(3/2, 1 / 2)

# the end
pattern p -> (a^n b)* a^(2 * n) (a | b)*
    require (n >= 1)
"""


def test_the_standard_layout():
    assert formatted(make_source("", UNTIDY, Path())) == TIDY


@pytest.mark.parametrize(
    "path", [SHIPPED, Path(__file__).with_name("everything.grammar")], ids=["shipped", "tests"]
)
def test_grammars_are_in_the_standard_layout(cli, path):
    if path.exists():
        done = cli("fmt", "--check", path)
        assert (done.status, done.out, done.err) == (0, "", "")


def test_check_changes_nothing_and_fmt_keeps_line_ends_links_and_modes(cli, tmp_path):
    path, link = tmp_path / "a.grammar", tmp_path / "link"
    path.write_bytes(b"n=1\r\nm=2")
    path.chmod(0o640)
    link.symlink_to(path)
    assert cli("fmt", "--check", tmp_path).status == 1
    assert path.read_bytes() == b"n=1\r\nm=2"
    assert cli("fmt", link).status == 0
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"n = 1\r\nm = 2\r\n", 0o640)


def test_a_wrong_file_is_left_alone_and_the_others_go_on(cli, tmp_path):
    (tmp_path / "a.grammar").write_text("n=(1")
    (tmp_path / "b.grammar").write_text("n=1")
    done = cli("fmt", tmp_path)
    assert (done.status, "never closed" in done.err) == (1, True)
    assert [(tmp_path / f"{name}.grammar").read_text() for name in "ab"] == ["n=(1", "n = 1\n"]
