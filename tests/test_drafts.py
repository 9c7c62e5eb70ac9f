import pytest

from ister.drafts import replacing


def test_a_file_changes_only_when_its_draft_is_whole(tmp_path):
    path = tmp_path / "file"
    with replacing(path, 0o600) as draft:
        draft.write(b"old")
        assert not path.exists()
    with pytest.raises(OSError, match="full"), replacing(path) as draft:
        draft.write(b"ne")
        raise OSError("full")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"old", 0o600)
    assert list(tmp_path.iterdir()) == [path]
