import os
import stat

import pytest

from SpineUSGuideLogic.io.atomic import NOTES, replacing, turn, write_bytes


def test_the_file_changes_only_when_the_block_ends(tmp_path):
    path = tmp_path / "new" / "a.nii.gz"
    with replacing(path) as temporary:
        temporary.write_text("whole")
        assert (temporary.name, path.exists()) == (path.name, False)
    assert path.read_text() == "whole"
    assert list(path.parent.iterdir()) == [path]


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_second_account_can_read_what_is_written_and_take_its_turn(tmp_path):
    """On Windows a file keeps the permissions of the folder that it was made in."""
    before = os.umask(0o022)
    try:
        with turn(tmp_path, "labels"), replacing(tmp_path / "labels.csv") as temporary:
            write_bytes(temporary, b"file,subject")
            paths = temporary.parent, temporary, tmp_path / NOTES / "labels.lock"
            assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o755, 0o644, 0o666]
    finally:
        os.umask(before)
