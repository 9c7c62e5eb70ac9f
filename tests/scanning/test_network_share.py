"""On a share, listings overlap, and the catalog is the same."""

import threading

import pytest

from ister.storage import local
from ister.storage.local import LocalStorage
from tests.support.catalog import files, scan
from tests.support.media import write_bytes

pytestmark = pytest.mark.django_db


def test_sibling_folders_are_listed_at_once_and_each_only_once(tmp_path, monkeypatch):
    paths = ["a/1.mp4", "a/inner/2.mp4", "b/3.mp4", "c/4.mp4"]
    for path in (*paths, ".hidden/5.mp4"):
        write_bytes(tmp_path / path, b"film")
    siblings, listed, list_folder = threading.Barrier(3, timeout=20), [], LocalStorage.list

    def list_together(storage, folder):
        listed.append(folder)
        if folder in ("a", "b", "c"):
            siblings.wait()
        return list_folder(storage, folder)

    monkeypatch.setattr(local, "is_on_network", lambda path: True)
    monkeypatch.setattr(LocalStorage, "list", list_together)
    scan(tmp_path, "folder")
    assert sorted(listed) == ["", "a", "a/inner", "b", "c"]
    assert set(paths) <= files().keys()
