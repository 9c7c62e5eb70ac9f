"""Films, episodes and what lies beside them."""

import pytest

from ister.catalog.models import ExternalId, Image, Item, ItemFile
from ister.errors import IsterError
from scanning.register.cutting import move_cut
from scanning.register.slices import episode_slices
from tests.support.catalog import files, scan
from tests.support.media import write_bytes, write_picture, write_video

SRT = b"1\n00:00:00,000 --> 00:00:01,000\nHello\n"

SLICES = {
    "equal parts": (2, [], [(0, 50), (50, 50)]),
    "one chapter each": (2, [0, 30], [(0, 30), (30, 70)]),
    "the nearest chapter": (2, [0, 10, 44, 80], [(0, 44), (44, 56)]),
    "implausibly short": (2, [0, 2, 4], [(0, 50), (50, 50)]),
    "too few chapters": (3, [0, 20], [(0, 33), (33, 33), (66, 34)]),
}


@pytest.mark.parametrize(("count", "chapters", "expected"), SLICES.values(), ids=SLICES)
def test_episode_slices(count, chapters, expected):
    assert episode_slices(count, 100, chapters) == expected


def test_a_double_episode_has_two_items_each_with_its_own_nfo_entry(root):
    path = "Harbour/Season 1/s01e01-e02.mkv"
    write_video(root / path, seconds=3, chapters=[(0, "A"), (1, "B")])
    entries = "".join(
        f"<episodedetails><title>{title}</title><season>1</season><episode>{n}</episode></episodedetails>"
        for n, title in ((2, "Flow"), (1, "Ebb"))
    )
    write_bytes((root / path).with_suffix(".nfo"), entries.encode())
    scan(root, "show")
    row = files()[path]
    assert [(part["episode"], part["start_ms"]) for part in row["slices"]] == [(1, 0), (2, 1000)]
    assert (row["title"], row["episodes"], row["show"]) == ("Ebb", [1, 2], "Harbour")
    assert Item.objects.get(kind="episode", number=2).title == "Flow"


def test_a_cut_that_an_admin_moved_outlasts_a_move_of_the_file(root):
    path = write_video(root / "Harbour/Season 1/s01e01-e02.mkv", seconds=3)
    scan(root, "show")
    second = ItemFile.objects.get(item__number=2)
    with pytest.raises(IsterError, match="before its own end"):
        move_cut(second, 4000)
    move_cut(second, 700)
    path.rename(path.with_name("Harbour S01E01-E02.mkv"))
    scan(root, "show")
    (row,) = files().values()
    assert [part["start_ms"] for part in row["slices"]] == [0, 700]
    assert row["slices"][0]["duration_ms"] == 700


def test_versions_parts_and_extras_belong_to_one_film(root):
    folder = root / "Heat (1995) {tmdb-949}"
    for name in ("cd1", "cd2", "{edition-Long}"):
        write_video(folder / f"Heat (1995) - {name}.mkv")
    write_video(folder / "Trailers/Teaser.mp4")
    scan(root, "movie")
    links = Item.objects.get().links.values_list("part", "edition", "is_extra")
    assert set(links) == {(1, None, False), (2, None, False), (0, "Long", False), (0, None, True)}
    assert set(ExternalId.objects.values_list("scheme", "value")) == {("tmdb", "949")}


def test_dated_episodes_are_in_order_in_their_year(root):
    for date in ("2019-11-02", "2019-03-04"):
        write_video(root / f"News/News - {date}.mkv")
    scan(root, "show")
    episodes = Item.objects.get(kind="season", number=2019).children.order_by("number")
    assert [episode.details["date"] for episode in episodes] == ["2019-03-04", "2019-11-02"]


@pytest.mark.parametrize("first", ["media", "sidecars"])
def test_sidecars_attach_whichever_arrives_first(root, first):
    show = root / "Harbour (2019)"

    def media():
        write_video(show / "Season 01/Harbour.S01E01.mkv")
        write_video(show / "Season 02/Harbour.S02E01.mkv")

    def sidecars():
        write_bytes(show / "tvshow.nfo", b"<tvshow><title>The Harbour</title></tvshow>")
        write_bytes(show / "Season 01/Harbour.S01E01.en.forced.srt", SRT)
        write_bytes(show / "Season 01/Subs/Harbour.S01E01/7_French.srt", SRT)
        for name in (
            "poster",
            "season02-poster",
            "Season 01/folder",
            "Season 01/Harbour.S01E01-thumb",
        ):
            write_picture(show / f"{name}.jpg")

    for arrive in (media, sidecars) if first == "media" else (sidecars, media):
        arrive()
        scan(root, "show")
    row = files()["Harbour (2019)/Season 01/Harbour.S01E01.mkv"]
    assert row["show"] == "The Harbour"
    assert [s["language"] for s in row["streams"] if s["external"]] == ["eng", "fra"]
    assert set(Image.objects.values_list("item__kind", "item__number", "type")) == {
        ("show", None, "cover"),
        ("season", 1, "cover"),
        ("season", 2, "cover"),
        ("episode", 1, "background"),
    }
    assert {row["reason"] for row in files().values()} == {None}


def test_what_a_deleted_sidecar_said_goes_with_it(root):
    write_video(root / "Heat/Heat.mkv")
    nfo = write_bytes(
        root / "Heat/movie.nfo", b"<movie><title>Hot</title><year>1995</year></movie>"
    )
    subtitle = write_bytes(root / "Heat/Subs/2_und.srt", SRT)
    scan(root, "movie")
    row = files()["Heat/Heat.mkv"]
    assert (row["title"], row["year"], row["streams"][-1]["external"]) == ("Hot", 1995, True)
    nfo.unlink()
    subtitle.unlink()
    scan(root, "movie")
    row = files()["Heat/Heat.mkv"]
    assert (row["title"], row.get("year"), row["streams"][-1]["external"]) == ("Heat", None, False)


def test_in_a_flat_folder_sidecars_go_by_name_and_strays_say_so(root):
    for name in ("Heat (1995)", "Up (2009)"):
        write_video(root / f"{name}.mkv")
    write_bytes(root / "UP (2009).nl.srt", SRT)
    write_bytes(root / "Ronin (1998).srt", SRT)
    write_picture(root / "Heat (1995)-poster.jpg")
    write_picture(root / "folder.jpg")
    scan(root, "movie")
    rows = files()
    assert [path for path, row in rows.items() if any(s["external"] for s in row["streams"])] == [
        "Up (2009).mkv"
    ]
    assert Image.objects.get().item.name == "Heat"
    assert "matches" in rows["Ronin (1998).srt"]["reason"]


def test_a_folder_library_has_files_and_subtitles_but_no_items(root):
    write_video(root / "2020/Beach.mp4")
    write_bytes(root / "2020/Beach.srt", SRT)
    write_picture(root / "2020/IMG_1.jpg")
    scan(root, "folder")
    assert files()["2020/Beach.mp4"]["streams"][-1]["external"]
    assert not Item.objects.exists()


def test_season_10_does_not_lie_below_season_1(root):
    for number in (1, 10):
        write_video(root / f"Show/Season {number}/Show S{number:02}E01.mkv")
        write_picture(root / f"Show/Season {number}/folder.jpg")
    scan(root, "show")
    pictures = Image.objects.filter(item__kind="season").values_list("item__number", "file__path")
    assert dict(pictures) == {n: f"Show/Season {n}/folder.jpg" for n in (1, 10)}
