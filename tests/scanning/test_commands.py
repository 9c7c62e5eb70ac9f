"""Choosing libraries, and what the commands print."""

import json

import pytest

from ister.catalog.models import Library
from ister.errors import IsterError
from tests.support.catalog import files, run
from tests.support.media import write_audio, write_epub, write_picture, write_video


def libraries():
    return dict(Library.objects.values_list("name", "type"))


def test_telling_subfolders_become_a_library_each_and_the_choice_is_printed(root):
    write_video(root / "Movies/Up (2009).mkv")
    write_video(root / "TV/Harbour/s01e01.mkv")
    write_epub(root / "Stuff/Ann/Tide.epub")
    assert "to the show library TV" in run("scan", root, "--quick")
    assert libraries() == {"Movies": "movie", "TV": "show", "Stuff": "book"}
    write_audio(root / "Music/a.mp3")
    summary = json.loads(run("scan", root, "--quick", "--json"))
    assert (summary["ok"], len(summary["libraries"]), summary["problems"]) == (4, 4, [])


CONTENTS = {
    "show": (write_video, "Harbour/Season 1/s01e01.mkv"),
    "movie": (write_video, "Up (2009)/Up (2009).mkv"),
    "music": (write_audio, "Ann/Tide/01 - Ebb.flac"),
    "folder": (write_picture, "2020/IMG_0001.jpg"),
}


@pytest.mark.parametrize("expected", CONTENTS)
def test_otherwise_the_contents_tell(root, expected):
    write, path = CONTENTS[expected]
    write(root / path)
    run("scan", root, "--quick")
    assert libraries() == {"Library": expected}


def test_a_single_file_is_a_location(root):
    write_video(root / "Other.mkv")
    run("scan", write_video(root / "Clip.mkv"), "--quick")
    assert [(path, row["state"]) for path, row in files().items()] == [("Clip.mkv", "ok")]


def test_adding_does_not_scan_and_a_known_name_gains_a_directory(root):
    for name in "ab":
        write_video(root / name / "Up (2009).mkv")
        run("library", "add", "Films", root / name, "--type", "movie")
    assert (len(json.loads(run("library", "list", "--json"))["directories"]), files()) == (2, {})


REFUSED = {
    "absent": (["scan", "/no/such/folder"], "does not exist"),
    "scheme": (["scan", "smb://nas/films"], "Mount the share"),
    "other type": (["scan", "{root}/a", "--type", "music"], "already belongs"),
    "name in use": (["library", "add", "Films", "{root}/b", "--type", "show"], "has the type"),
    "overlap": (["library", "add", "All", "{root}", "--type", "movie"], "overlaps"),
    "unknown library": (["files", "--library", "Flims"], "There are: Films"),
}


@pytest.mark.parametrize(("arguments", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_names_its_cause_and_changes_nothing(root, arguments, cause):
    for name in "ab":
        (root / name).mkdir()
    run("library", "add", "Films", root / "a", "--type", "movie")
    with pytest.raises(IsterError, match=cause):
        run(*(argument.format(root=root) for argument in arguments))
    assert libraries() == {"Films": "movie"}


def test_media_beside_the_folders_that_became_libraries_is_named(root):
    for name in ("Movies/Up (2009).mkv", "holiday.mkv", "wedding.mkv", "._wedding.mkv"):
        write_video(root / name)
    assert "Left out 'holiday.mkv' and 1 more" in run("scan", root, "--quick")
    run("scan", root / "holiday.mkv", "--quick")
    assert "Left out 'wedding.mkv':" in run("scan", root, "--quick")
