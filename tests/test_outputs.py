"""A build replaces and deletes only what a build wrote."""

import pytest

from lazyfeat_build import outputs
from lazyfeat_build.errors import BuildError
from lazyfeat_build.outputs import LEDGER, Outputs, read_files


def contents(folder):
    return {name: text for name, text in read_files(folder).items() if name != LEDGER}


def test_only_our_own_unedited_files_are_deleted(tmp_path):
    Outputs(tmp_path).write({"a": b"1", "old/b": b"1", "old/edited": b"1", "elsewhere": b"1"})
    (tmp_path / "old/edited").write_bytes(b"mine")
    (tmp_path / "old/added").write_bytes(b"mine")
    Outputs(tmp_path).write({"a": b"2"}, replacing=("old/",))
    mine = {"old/edited": b"mine", "old/added": b"mine"}
    assert contents(tmp_path) == {"a": b"2", "elsewhere": b"1"} | mine


@pytest.mark.parametrize(
    ("obstruct", "named"),
    [
        (lambda folder: (folder / "new").write_text("mine"), "new"),
        (lambda folder: (folder / "ours").write_text("edited"), "ours"),
        (lambda folder: (folder / "new").mkdir(), "new"),
        (lambda folder: (folder / "new").symlink_to("nowhere"), "new"),
        (lambda folder: (folder / "deep").write_text("a file, not a folder"), "deep"),
        (lambda folder: (folder / LEDGER).write_text("mine"), LEDGER),
    ],
)
def test_a_file_in_the_way_is_named_and_nothing_is_written(obstruct, named, tmp_path):
    Outputs(tmp_path).write({"ours": b"1"})
    obstruct(tmp_path)
    before = read_files(tmp_path)
    with pytest.raises(BuildError) as refusal:
        Outputs(tmp_path).write(dict.fromkeys(["first", "ours", "new", "deep/file"], b"2"))
    assert str(refusal.value).startswith(f"{tmp_path / named} ")
    assert read_files(tmp_path) == before


def test_a_write_that_was_cut_short_can_be_repeated(tmp_path, monkeypatch):
    Outputs(tmp_path).write({"a": b"1", "b": b"1"})

    def write_one(path, content):
        if path.name == "b":
            raise KeyboardInterrupt
        path.write_bytes(content)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(outputs, "write_bytes", write_one)
        Outputs(tmp_path).write({"a": b"2", "b": b"2"})
    Outputs(tmp_path).write({"a": b"3", "b": b"3"})
    assert contents(tmp_path) == {"a": b"3", "b": b"3"}
