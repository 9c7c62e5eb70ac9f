"""Which videos are one work, what labels its versions have, and what a disc folder plays."""

import pytest

from ister.catalog.models import Item
from ister.catalog.queries.stretches import stretches_of
from tests.support.catalog import files, scan
from tests.support.media import write_bytes, write_video

APART = {
    "titles of one date": ("News - 2024-02-13 - Guest", "News - 2024-02-13 - Election"),
    "numbered sequel": ("[Grp] News - 01 [1080p]", "[Grp] News II - 01 [1080p]"),
    "named sequel": ("News - 01", "News - Final Edit War - 01"),
    "sequel under another name": ("[Grp] Nyusu - 01", "[Grp] Nyusu Kai - 01"),
    "letters": ("S01E01a", "S01E01b"),
    "bare letters": ("News - 01a", "News - 01c"),
    "a half": ("S01E07", "S01E07.5"),
    "a long range": ("S01E01", "S01E01-E20"),
    "dates beside a number": ("S01E01 - 2024-02-13", "S01E01 - 2024-02-14"),
    "numbers in the title": ("Episode 3 - Storm #01", "Episode 3 - Storm #02"),
    "years": ("News (1963) S01E01", "News (2005) S01E01"),
    "own ids": ("S01E01 {tvdb-1}", "S01E01 {tvdb-2}"),
    "discs": ("Season 1/Disc 1/01", "Season 1/Disc 2/01"),
    "discs beside each other": ("Season 1 Disc 1/01", "Season 1 Disc 2/01"),
}
TOGETHER = {
    "one title, two spellings": ("News - 2024-02-13 - A Guest", "News.2024.02.13.A.Guest.720p-GRP"),
    "only one has a title": ("News - 2024-02-13 - Guest", "News - 2024-02-13"),
    "release groups": ("[One] News - 01 [1080p]", "[Two] Nyusu - 01 [720p]"),
    "translated titles": ("S01E01 - Pilot", "S01E01 - Piloto"),
    "a country": ("News US S01E01", "News S01E01"),
}


@pytest.mark.parametrize("case", APART | TOGETHER)
def test_which_files_are_one_episode(root, case):
    for name in (APART | TOGETHER)[case]:  # One scan each, as they would arrive.
        write_video(root / f"News/{name}.mkv")
        scan(root, "show")
    assert len({row["item_id"] for row in files().values()}) == (2 if case in APART else 1)


def test_a_season_of_dated_episodes_is_in_order_across_new_year(root):
    for date in ("2024-01-08", "2023-10-16"):
        write_video(root / f"News/Season 29/News - {date}.mkv")
    scan(root, "show")
    episodes = Item.objects.get(kind="season", number=29).children.order_by("disc", "number")
    assert [episode.title for episode in episodes] == ["2023-10-16", "2024-01-08"]


def played(item):
    """Return the name, part and label of each of an item's files."""
    paths = {int(row["id"]): path.rpartition("/")[2] for path, row in files().items()}
    return [(paths[s.file_id], s.part, s.edition) for s in stretches_of(None, [item.pk])[item.pk]]


def test_versions_without_a_label_get_one_for_as_long_as_they_need_it(root):
    for part in (1, 2):
        write_video(root / f"Up (2009)/Up (2009) cd{part}.mkv")
    scan(root, "movie")
    film = Item.objects.get()
    assert {label for *_, label in played(film)} == {None}
    better = [write_video(root / f"HD/Up (2009) pt{n}.mkv", size=(1280, 32)) for n in (1, 2)]
    better.append(write_video(root / "HD/Up.2009.HDR.x265.mkv", size=(1280, 32)))
    scan(root, "movie")
    assert sorted(played(film)) == [
        ("Up (2009) cd1.mkv", 1, "48p"),
        ("Up (2009) cd2.mkv", 2, "48p"),
        ("Up (2009) pt1.mkv", 1, "720p SDR"),
        ("Up (2009) pt2.mkv", 2, "720p SDR"),
        ("Up.2009.HDR.x265.mkv", 0, "720p HDR"),
    ]
    for path in better:
        path.unlink()
    scan(root, "movie")
    assert {label for *_, label in played(film)} == {None}


def write_vob(path, seconds):
    write_video(path.with_suffix(".mpg"), seconds=seconds).rename(path)


def write_playlist(path, *clips):
    items = b"".join(b"\0\x09" + clip.encode() + b"M2TS" for clip in clips)
    head = b"MPLS0200" + (20).to_bytes(4) + bytes(8)
    write_bytes(path, head + bytes(6) + len(clips).to_bytes(2) + bytes(2) + items)


def test_a_dvd_plays_its_longest_title_in_order_whichever_file_comes_first(root):
    folder = root / "Vertigo (1958)/VIDEO_TS"
    write_vob(folder / "VTS_01_1.VOB", 1)
    scan(root, "movie")
    for name in ("VTS_02_0", "VTS_02_1", "VTS_02_2"):
        write_vob(folder / f"{name}.VOB", 2)
    scan(root, "movie")
    assert played(Item.objects.get()) == [("VTS_02_1.VOB", 1, None), ("VTS_02_2.VOB", 2, None)]
    logo = files()["Vertigo (1958)/VIDEO_TS/VTS_01_1.VOB"]
    assert (logo["item_id"], logo["reason"][:6]) == (None, "A logo")


def test_the_discs_of_a_film_follow_each_other(root):
    for disc, name in ((1, "VTS_01_1"), (1, "VTS_01_2"), (2, "VTS_03_1")):
        write_vob(root / f"Shoah (1985)/Disc {disc}/VIDEO_TS/{name}.VOB", 1)
    scan(root, "movie")
    assert [part for _, part, _ in played(Item.objects.get())] == [1, 2, 3]


def test_a_blu_ray_plays_its_longest_playlist_or_else_its_longest_clip(root):
    folder = root / "Ronin (1998)/BDMV"
    for name, seconds in (("00000", 1), ("00800", 3), ("00801", 2)):
        write_video(folder / f"STREAM/{name}.m2ts", seconds=seconds)
    scan(root, "movie")
    film = Item.objects.get()
    assert played(film) == [("00800.m2ts", 0, None)]
    write_playlist(folder / "PLAYLIST/00000.mpls", *["00000"] * 20)  # A menu's loop.
    write_playlist(folder / "PLAYLIST/00001.mpls", "00801", "00800")
    write_bytes(folder / "PLAYLIST/00002.mpls", b"MPLS0200" + b"\xff" * 9)
    scan(root, "movie")
    assert played(film) == [("00801.m2ts", 1, None), ("00800.m2ts", 2, None)]
    assert files()["Ronin (1998)/BDMV/STREAM/00801.m2ts"]["reason"] is None


def episodes():
    found = Item.objects.filter(kind="episode", visible=True).order_by("disc", "number")
    return [(episode.number, [name for name, *_ in played(episode)]) for episode in found]


@pytest.mark.parametrize(
    ("clips", "expected"),
    [
        ((3, 3), [(1, ["00001.m2ts"]), (2, ["00002.m2ts"])]),
        ((3,), [(1, ["00001.m2ts"]), (2, ["00001.m2ts"])]),
    ],
    ids=["a clip each", "one clip"],
)
def test_a_logo_is_none_of_the_episodes_that_a_disc_is_named_for(root, clips, expected):
    for number, seconds in enumerate((1, *clips)):
        write_video(root / f"Show.S01E01-E02/BDMV/STREAM/{number:05}.m2ts", seconds=seconds)
    scan(root, "show")
    assert episodes() == expected


def test_two_episodes_share_the_pieces_of_one_title(root):
    for piece in (1, 2, 3):
        write_vob(root / f"Show.S01E01-E02/VIDEO_TS/VTS_01_{piece}.VOB", 2)
    scan(root, "show")
    assert episodes() == [
        (1, ["VTS_01_1.VOB", "VTS_01_2.VOB"]),
        (2, ["VTS_01_2.VOB", "VTS_01_3.VOB"]),
    ]


@pytest.mark.parametrize("layout", ["Show/Season 1/Disc {}", "Show/Show.S01D0{}.DVD9"])
def test_the_discs_of_a_season_hold_different_episodes(root, layout):
    for disc in (1, 2):
        for name, seconds in (("01_1", 1), ("02_1", 2), ("02_2", 2), ("03_1", 3)):
            write_vob(root / layout.format(disc) / f"VIDEO_TS/VTS_{name}.VOB", seconds)
    scan(root, "show")
    titles = [["VTS_02_1.VOB", "VTS_02_2.VOB"], ["VTS_03_1.VOB"]]
    assert [names for _, names in episodes()] == titles * 2
    assert [item.title for item in Item.objects.exclude(kind="episode")] == ["Show", "Season 1"]
