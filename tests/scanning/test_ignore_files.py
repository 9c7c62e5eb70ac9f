"""What `.ignore`, `.nomedia` and `.plexignore` hide."""

import pytest

from ister.catalog.models import Directory, Folder, Item, Library, Line, Rating
from ister.catalog.queries.scope import Scope
from scanning.scans import request_scan
from tests.support.catalog import files, run, run_jobs, scan
from tests.support.media import write_audio, write_bytes, write_video
from tests.support.stand_ins import ftp_stand_in

FARGO, AMELIE, SAW = "Fargo (1996).mkv", "Sub/Amélie (2001).mkv", "Sub/Deep/Saw (2004).mp4"


@pytest.fixture
def films(root):
    for path in (FARGO, AMELIE, SAW):
        write_video(root / path)
    scan(root, "movie")
    return root


def shown():
    links = Item.objects.filter(visible=True, links__file__state="ok")
    return set(links.values_list("links__file__path", flat=True))


MARKERS = {
    "empty": ({"Sub/.ignore": b""}, {FARGO}),
    "blank, in capitals": ({"Sub/.NOMEDIA": b"\xef\xbb\xbf\r\n"}, {FARGO}),
    "of Android": ({"Sub/.nomedia": b"/storage/emulated/0/Sub"}, {FARGO}),
    "in the root": ({".nomedia": b""}, set()),
    "only a comment": ({".plexignore": b"# *.mkv\n"}, {FARGO, AMELIE, SAW}),
    "at any depth": ({".plexignore": b"*.MP4 \r\n"}, {FARGO, AMELIE}),
    "a folder": ({".ignore": b"deep/"}, {FARGO, AMELIE}),
    "as on Windows": ({".plexignore": "Sub\\Deep\\*".encode("utf-16")}, {FARGO, AMELIE}),
    "decomposed": ({".ignore": "Ame\u0301lie*".encode()}, {FARGO, SAW}),
    "negated": ({".ignore": b"*.mkv\n!Fargo*"}, {FARGO, SAW}),
    "the nearer wins": ({".ignore": b"*.mkv", "Sub/.ignore": b"!*.mkv"}, {AMELIE, SAW}),
    "a faulty pattern": ({".ignore": b"!\n[z-a]\n*.mp4"}, {FARGO, AMELIE}),
    "no text": ({"Sub/.ignore": bytes(range(256)) * 4}, {FARGO}),
    "too long": ({"Sub/.ignore": b"x\n" * 200_000}, {FARGO}),
}


@pytest.mark.parametrize(("markers", "left"), MARKERS.values(), ids=MARKERS)
def test_markers_hide_and_give_back(films, user, markers, left):
    before = files()
    for item in Item.objects.all():
        Rating.objects.create(user=user, item=item, value=5)
    for path, content in markers.items():
        write_bytes(films / path, content)
    assert f'"hidden": {3 - len(left)}' in run("scan", "--quick", "--json")
    assert shown() == left
    for path in before.keys() - left:
        assert any(marker in files()[path]["reason"] for marker in markers)
    for path in markers:
        (films / path).unlink()
    scan(films, "movie")
    assert (files(), Rating.objects.filter(item__visible=True).count()) == (before, 3)
    assert not Folder.objects.filter(missing=True)


def test_a_marker_takes_effect_when_only_its_own_path_is_scanned(films):
    directory = Directory.objects.get(location=films)
    for content, left in ((b"*.mp4", {FARGO, AMELIE}), (b"*.mkv", {FARGO, SAW}), (b"", {FARGO})):
        write_bytes(films / "Sub/.ignore", content)
        request_scan(directory, ["Sub/.ignore"])
        run_jobs("walk", "read", "game_trees", "register")
        assert shown() == left
    assert list(Folder.objects.filter(missing=False).values_list("path", flat=True)) == [""]


def test_a_file_keeps_its_ids_through_a_hidden_folder(films):
    before = files()[FARGO]
    write_bytes(films / "Sub/.ignore", b"")
    for old, new in ((FARGO, f"Sub/{FARGO}"), (f"Sub/{FARGO}", FARGO)):
        (films / old).rename(films / new)
        scan(films, "movie")
        assert files()[new]["id"] == before["id"]
    assert files()[FARGO] == before


def test_a_playlist_reaches_nothing_hidden(root):
    write_audio(root / "Private/a.mp3")
    write_bytes(root / "Private/inner.m3u", b"http://127.0.0.1:9/secret.mp3\n")
    write_bytes(root / "list.m3u", b"Private/a.mp3\nPrivate/inner.m3u\n")

    def lines():
        run("scan", root, "--type", "folder", "--quick")
        return Scope.of(Library.objects.all()).lines()

    assert lines().count() == 3
    write_bytes(root / "Private/.ignore", b"")
    assert not lines()
    (root / "Private/.ignore").unlink()
    assert lines().count() == Line.objects.count() == 3


def hides_in_turn(url, put, delete):
    """Yield what shows with a pattern, with an empty marker, and with none."""
    for content in (b"*.mp4", b"", None):
        delete("Sub/.ignore") if content is None else put("Sub/.ignore", content)
        run("scan", url, "--type", "movie", "--quick")
        yield shown()


IN_TURN = [{FARGO, AMELIE}, {FARGO}, {FARGO, AMELIE, SAW}]


def test_markers_in_a_bucket(root, bucket):
    for path in (FARGO, AMELIE, SAW):
        bucket.put(path, write_video(root / path).read_bytes())
    assert list(hides_in_turn(bucket.url, bucket.put, bucket.delete)) == IN_TURN


@pytest.mark.parametrize("mlsd", [True, False])
def test_markers_on_an_ftp_site(root, mlsd):
    for path in (FARGO, AMELIE, SAW):
        write_video(root / path)
    with ftp_stand_in(root, mlsd=mlsd) as url:
        turns = hides_in_turn(
            url, lambda path, data: write_bytes(root / path, data), lambda p: (root / p).unlink()
        )
        assert list(turns) == IN_TURN
