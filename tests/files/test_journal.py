import pytest

from dsl.batch.journal import open_journal
from dsl.output.formats import Done
from recognizers.errors import InputError

SETTINGS = {"--seed": "0"}
PIECES = {"a": "first\n", "b": "", "c": "third č\n"}


def run(path, settings=SETTINGS, resume=True):
    with open_journal(path, settings, resume) as journal:
        if not journal.has_header:
            journal.write("header\n")
        for image, text in list(PIECES.items())[len(journal.done) :]:
            journal.write(text, Done(image))
        journal.write(f"footer of {len(journal.done)}\n")
    return path.read_bytes()


def test_a_kill_at_any_byte_resumes_to_the_same_file(tmp_path, monkeypatch):
    whole = run(tmp_path / "whole")
    total = len(whole) + (tmp_path / "whole.resume").stat().st_size

    for allowed in range(total):
        left = allowed

        def append(journal, file, content):
            nonlocal left
            file.write(content[:left])
            if (left := left - len(content)) < 0:
                raise SystemExit

        with monkeypatch.context() as patch, pytest.raises(SystemExit):
            patch.setattr("dsl.batch.journal.Journal._append", append)
            run(tmp_path / str(allowed))
        assert run(tmp_path / str(allowed)) == whole


def test_a_finished_file_stays_as_it_is(tmp_path):
    assert run(tmp_path / "out") == run(tmp_path / "out")


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda text: text, {"resume": False}, "exists already"),
        (lambda text: text, {"settings": {"--seed": "1"}}, "--seed has changed"),
        (lambda text: text.replace(b"first", b"FIRST"), {}, "was changed"),
        (lambda text: text + b"my notes", {}, "was added to"),
    ],
)
def test_refusals_destroy_nothing(tmp_path, change, options, message):
    path = tmp_path / "out"
    path.write_bytes(content := change(run(path)))
    with pytest.raises(InputError, match=message):
        run(path, **options)
    assert path.read_bytes() == content


def test_a_strangers_file_is_not_resumed(tmp_path):
    (tmp_path / "out").write_text("mine")
    with pytest.raises(InputError, match=r"out\.resume is missing"):
        run(tmp_path / "out")
