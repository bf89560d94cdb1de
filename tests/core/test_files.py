import os
import stat
from pathlib import Path

import pytest

from memorix.core import files

pytestmark = pytest.mark.quick


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    files.write_whole(page := tmp_path / "new" / "page.md", b"old")
    with pytest.raises(KeyboardInterrupt), files.replacing(page) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [file.read_bytes() for file in page.parent.iterdir()] == [b"old"]


@pytest.mark.skipif(os.name != "posix", reason="needs modes")
def test_a_file_keeps_its_mode_and_a_new_one_is_as_private_as_its_folder(tmp_path):
    (script := tmp_path / "run.sh").touch()
    script.chmod(0o751)
    files.make_folder(tmp_path / "private", private=True)
    for path in (script, page := tmp_path / "private" / "pages" / "page.md"):
        files.write_whole(path, b"new")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (script, page, page.parent)] == [
        0o751,
        0o600,
        0o700,
    ]


@pytest.mark.parametrize(("refusals", "content"), [(3, b"new"), (100, b"old")])
def test_a_file_that_is_open_elsewhere_on_windows_is_waited_for(tmp_path, monkeypatch, refusals, content):
    in_use = PermissionError(13, "The file is being used by another process")
    in_use.winerror = 32
    answers, rename = [in_use] * refusals, Path.replace

    def windows_replace(source, target):
        if answers:
            raise answers.pop()
        return rename(source, target)

    files.write_whole(page := tmp_path / "page.md", b"old")
    monkeypatch.setattr(Path, "replace", windows_replace)
    monkeypatch.setattr(files.time, "sleep", lambda _: None)
    try:
        files.write_whole(page, b"new")
    except PermissionError:
        assert content == b"old"
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [content]
