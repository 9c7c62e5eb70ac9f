"""One row for each naming rule (model-labelled). Only the keys that a row gives are checked."""

import pytest

from ister.catalog.kinds import LibraryType
from scanning.naming import as_json, interpret


def episode(season, *episodes, **more):
    return {"type": "episode", "season": season, "episodes": list(episodes), **more}


def movie(title, year=None, **more):
    return {"type": "movie", "title": title, "year": year, **more}


def subtitle(stem, language, **more):
    return {"type": "subtitle", "stem": stem, "language": language, **more}


def ignored(cause):
    return {"type": "ignored", "cause": cause}


EXTRA = {"type": "extra"}

# fmt: off
SHOWS = {
    "x chain": ("Harbor/1x02x03.mkv", episode(1, 2, 3)),
    "repeated x marker": ("Harbor/Harbor 1x02-1x03.mkv", episode(1, 2, 3)),
    "x before e": ("Harbor/S01xE02.mkv", episode(1, 2)),
    "spaced marker": ("Harbor/S01 E02.mkv", episode(1, 2)),
    "repeated marker": ("Harbor/S01E02-S01E04.mkv", episode(1, 2, 3, 4)),
    "twelve spelled out": ("Harbor/S01E01-E12.mkv", episode(1, *range(1, 13))),
    "thirteen keeps first": ("Harbor/S01E01-E13.mkv", episode(1, 1)),
    "bare range of three": ("Harbor/S01E06-08.mkv", episode(1, 6, 7, 8)),
    "bare range of four": ("Harbor/S01E06-09.mkv", episode(1, 6)),
    "backwards range": ("Harbor/S01E06-E05.mkv", episode(1, 6)),
    "digits in a title are no range": ("Harbor/S01E06 - 7-8 Heist.mkv", episode(1, 6)),
    "bit depth is no range": ("Harbor/S01E08-10bit.mkv", episode(1, 8)),
    "in words": ("Harbor Season 3, Episode 12 - Go.mkv", episode(3, 12, show="Harbor", title="Go")),
    "episode word": ("Harbor/Harbor Ep.05.mkv", episode(1, 5)),
    "packed in a scene name": ("Harbor/harbor.302.hdtv-grp.mp4", episode(3, 2, title=None)),
    "packed in its season": ("Harbor/Season 12/1203 Name.mkv", episode(12, 3)),
    "packed like a year": ("Harbor/Season 20/2003 Name.mkv", episode(20, 3)),
    "absolute": ("Harbor/Harbor 302.mkv", episode(1, 302)),
    "leading number": ("Harbor/Season 2/03 - Room 237.mkv", episode(2, 3, title="Room 237")),
    "number after a sequel's": ("Harbor/Season 2/Harbor 2 - 05.mkv", episode(2, 5)),
    "chinese": ("Harbor/第2季/第3集.mkv", episode(2, 3)),
    "number in the show's name": ("Area 51/Area 51 Season 2/Area 51 - 03.mkv", episode(2, 3)),
    "marker in the show's name": ("3x3 Eyes/3x3 Eyes - 02.mkv", episode(1, 2)),
    "year in the show's name": ("Class of 2009/E01.mkv", episode(1, 1, show="Class of 2009")),
    "acronym": ("S.W.A.T.2017.S01E02.mkv", episode(1, 2, show="S.W.A.T.", year=2017)),
    "day first": ("News/News 04.03.2019.mkv", {"date": "2019-03-04", "season": 2019}),
    "month first": ("News/News 03-24-2019.mkv", {"date": "2019-03-24"}),
    "month by name": ("News/March 4, 2019.mkv", {"date": "2019-03-04"}),
    "fansub season": ("[Grp] Tide S2 - 03 (1080p) [E1234567].mkv", episode(2, 3, show="Tide")),
    "all in brackets": ("[Grp][Tide][05][1080P].mkv", episode(1, 5, show="Tide")),
    "batch folder": ("[Grp] Tide (01-12)/[Grp] Tide - 04.mkv", episode(1, 4, show="Tide")),
    "tags give no number": ("Tide/Tide [1920x1080 x264 10bit].mkv", ignored("no-episode-number")),
    "marker in the folder": ("Harbor.S01E02.1080p-GRP/a1b2.mkv", episode(1, 2, show="Harbor")),
    "part": ("Harbor/S02E03 - pt2.mkv", episode(2, 3, part=2)),
    "part of a title": ("Harbor/S02E03 - Finale Part 1.mkv", episode(2, 3, part=None)),
    "trailer as a title": ("Harbor/Harbor.S01E03.The.Trailer.mkv", episode(1, 3)),
    "special without a number": ("Harbor/Specials/Christmas.mkv", EXTRA),
    "no show": ("S01E02.mkv", ignored("no-show")),
    "lettered segment": ("Harbor/S01E02b - Tide.mkv", episode(1, 2, segment="b", title="Tide")),
    "sound is no segment": ("Harbor/Harbor.S01E02.5.1.AAC.mkv", episode(1, 2, segment=None)),
    "numbered sequel": ("Tide 100/[Grp] Tide 100 II - 01 [1080p].mkv", episode(2, 1)),
    "dated special": ("News/Specials/News - 2024-11-05.mkv", {"season": 0, "date": "2024-11-05"}),
    "dated in a season": ("News/Season 29/News - 2024-02-12.mkv", {"season": 29}),
    "id before the number": ("Tide/Tide {tvdb-7} S01E02.mkv", {"tvdb_id": 7}),
    "id after the number": ("Tide/S01E02 - Go [tvdbid-7].mkv", {"tvdb_id": None, "title": "Go"}),
    "episode's label": ("Tide/S01E02 - Go - Extended.mkv", {"title": "Go", "edition": "Extended"}),
    "title like a label": ("Tide/S01E02 - The Final Cut.mkv", {"title": "The Final Cut"}),
    "sample in a title": ("Tide/Tide.S01E03.Blood.Sample.mkv", episode(1, 3)),
    "show called samples": ("Samples/Season 1/S01E03.mkv", episode(1, 3, show="Samples")),
    "both readings": ("Space 1999/S01E02.mkv", {"year": 1999, "title_with_year": "Space 1999"}),
    "hungarian": ("Tide/Tide 2. évad 3. rész.mkv", episode(2, 3)),
    "turkish": ("Tide/Tide 2.Sezon 3.Bölüm.mkv", episode(2, 3)),
    "ukrainian": ("Tide/2 сезон/Tide 3 серія.mkv", episode(2, 3)),
    "romanian": ("Tide/Sezonul 2/Episodul 3.mkv", episode(2, 3)),
    "greek": ("Tide/Σεζόν 2/Επεισόδιο 3.mkv", episode(2, 3)),
    "vietnamese": ("Tide/Mùa 2/Tập 3.mkv", episode(2, 3)),
    "spanish letters": ("Tide/Tide T2C03.mkv", episode(2, 3)),
    "season poster": ("Harbor/season02-poster.jpg", {"role": "cover", "season": 2}),
    "still": ("Harbor/S01E01.jpg", {"role": "background", "stem": "S01E01"}),
}
MOVIES = {
    "year in a title": ("Wonder.Woman.1984.2020.1080p.mkv", movie("Wonder Woman 1984", 2020)),
    "folder's title": ("Cherry 2000 (1987)/Cherry 2000.mkv", movie("Cherry 2000", 1987)),
    "far year": ("Blade Runner 2049.mkv", movie("Blade Runner 2049")),
    "bracketed title": ("[REC] 2 (2009).mkv", movie("[REC] 2", 2009)),
    "group": ("[Grp] Akira (1988) [1080p].mkv", movie("Akira", 1988)),
    "cut": ("Alien (Director's Cut) (1979).mkv", movie("Alien", 1979, edition="Director's Cut")),
    "edition as a title": ("The Final Cut (2004).mkv", movie("The Final Cut", 2004, edition=None)),
    "part": ("Alien (1979)/Alien Part 2.mkv", movie("Alien", 1979, part=2)),
    "sequel": ("Hallows Part 1.mkv", movie("Hallows Part 1", part=None)),
    "dvd": ("Alien (1979)/VIDEO_TS/VTS_01_2.VOB", movie("Alien", 1979, part=2)),
    "sorting folder": ("Best of 2019/Parasite.mkv", movie("Parasite")),
    "shelf of shorts": ("Pixar/Shorts/Piper (2016).mkv", movie("Piper", 2016)),
    "a film's short": ("Up (2009)/Shorts/Partly Cloudy (2009).mkv", EXTRA),
    "slug": ("the-big-short.mkv", {"type": "movie"}),
    "sample folder": ("Up (2009)/Sample/up.mkv", ignored("sample")),
    "not UTF-8": ("Am\udce9lie (2001).mkv", movie("Amélie", 2001)),
    "label": ("Up (2009)/Up (2009) [imdbid-tt1049413] - 2160p.mkv", {"edition": "2160p"}),
    "label and part": ("Up (2009) - Open Matte - cd2.mkv", {"edition": "Open Matte", "part": 2}),
    "a part's title": ("Up (2009) - Part 2 - Down.mkv", {"edition": None, "part": 2}),
    "tags are no label": ("Up (2009) - [Bluray-1080p][DTS]-GRP.mkv", {"edition": None}),
    "label without a year": ("Ferry/Ferry - 3D.mkv", movie("Ferry", edition="3D")),
    "cut without a year": ("Ferry/Ferry - The Final Cut.mkv", movie("Ferry")),
    "label in a dated folder": ("Up (2009)/Up - Mine.mkv", movie("Up", 2009, edition="Mine")),
    "subtitle of a sequel": ("Ferry/Ferry - The Return.mkv", movie("Ferry - The Return")),
    "collection's id": ("Alien Films {tmdb-8091}/Aliens.mkv", movie("Aliens", tmdb_id=None)),
    "trailer in a title": ("Life in a Trailer.mkv", movie("Life in a Trailer")),
    "dotted trailer in a title": ("Life.in.a.Trailer.mkv", movie("Life in a Trailer")),
    "film called trailer": ("Trailer (2010)/Trailer.mkv", movie("Trailer", 2010)),
    "sample in a title": ("Blood.Sample.mkv", movie("Blood Sample")),
    "long trailer": ("The Long, Long Trailer.mkv", movie("The Long, Long Trailer")),
    "the film's only trailer": ("Heat (1995)/The Trailer.mkv", EXTRA),
    "theme video": ("Heat (1995)/theme.mp4", ignored("companion")),
    "disc word in a title": ("Night Disco 2.mkv", movie("Night Disco 2", part=None)),
    "a film's trailer": ("Heat/Heat.Trailer.mkv", EXTRA),
    "a film's sample": ("Heat (1995)/Heat.Sample.mkv", ignored("sample")),
    "both readings": ("Cherry 2000.mkv", movie("Cherry", 2000, title_with_year="Cherry 2000")),
    "the folder chooses": ("Up (2009)/Up.2009.mkv", movie("Up", 2009, title_with_year=None)),
    "german part": ("Up (2009) Teil 2.mkv", movie("Up", 2009, part=2)),
    "russian disc": ("Up (2009)/Диск 2/up.mkv", movie("Up", 2009, part=2)),
    "disc table": ("Up (2009)/BDMV/CLIPINF/00001.clpi", ignored("disc-menu")),
    "theme": ("Up (2009)/theme.mp3", ignored("companion")),
    "database": ("metadata.db", ignored("companion")),
    "lyrics": ("Up (2009)/song.lrc", ignored("companion")),
    "titled subtitle": ("Up.en.Commentary.srt", subtitle("Up", "eng", title="Commentary")),
    "hi after a language": ("Up/Up.en-HI.srt", subtitle("Up", "eng", sdh=True)),
    "hi alone": ("Up/Up.hi.srt", subtitle("Up", "hin", sdh=False)),
    "cc": ("Up/Up.cc.forced.srt", subtitle("Up", None, sdh=True, forced=True)),
    "only a language": ("Up/Subs/Dutch.srt", subtitle(None, "nld")),
    "untagged in Subs": ("Up/Subs/Up.srt", subtitle("Up", None)),
    "title ends like a code": ("Let.It.Be.srt", subtitle("Let.It.Be", None)),
    "group like a code": ("Up.2009.x264-FIN.srt", subtitle("Up.2009.x264-FIN", None)),
}
MUSIC = {
    "packed disc": ("Abba/Gold/203 - Song.mp3", {"disc": 2, "number": 3}),
    "ellipsis": ("Abba/Gold/05 - ...Baby.mp3", {"title": "...Baby"}),
    "ellipsis is not hidden": ("Abba/...And More/01 Song.mp3", {"album": "...And More"}),
    "titled disc folder": ("Abba/Gold (1992)/Gold CD2/03.mp3", {"artist": "Abba", "disc": 2}),
    "release kind folder": ("Abba/Albums/1992 - Gold/03.mp3", {"artist": "Abba", "year": 1992}),
    "band like a shelf": ("Television/Marquee Moon/01.mp3", {"artist": "Television"}),
    "album like a satellite": ("Music/Cat Power/Covers/01.mp3", {"album": "Covers"}),
    "numeric artist": ("311/Music/311 - 02 - Song.mp3", {"number": 2, "title": "Song"}),
    "loose": ("50 Cent - Song.mp3", {"artist": "50 Cent", "number": None}),
    "compilation": ("VA - Hits/02 - Kylie - Song.mp3", {"performer": "Kylie", "title": "Song"}),
    "any picture": ("Abba/Gold/scan.jpg", {"role": "cover", "stem": None}),
    "booklet": ("Abba/Gold/booklet.pdf", ignored("companion")),
    "rip log": ("Abba/Gold/Gold.log", ignored("companion")),
    "cue": ("Abba/Gold/Gold.cue", {"type": "cue"}),
    "video": ("Abba/Live.mkv", ignored("library-type")),
}
BOOKS = {
    "series": ("Herbert/Dune/02 - Messiah.epub", {"title": "Messiah", "series": "Dune"}),
    "calibre id like a year": ("Herbert/Dune (1984)/Dune - Herbert.epub", {"year": None}),
    "genre": ("Cooking/Julia Child/Chef - Julia Child.epub", {"author": "Julia Child"}),
    "counting title": ("Peterson/12 Rules.m4b", {"title": "12 Rules", "number": None}),
    "number in the title": ("Heller/Catch-22/Catch-22 - 04.mp3", {"number": 4}),
    "full folder name": ("Ann/Sword/Vol 1 - 1994 - Rule {Sam}/Track 1.mp3",
                         {"title": "Rule", "year": 1994, "series": "Sword", "number": 1}),
    "part": ("Ann/Stone - Part 2.m4b", {"title": "Stone", "author": "Ann", "number": 2}),
    "file's place wins": ("Ann/Stone/Stone [B002] - 03 - Chapter 2.mp3", {"number": 3}),
    "glued number": ("Ann/Stone/st07.mp3", {"title": "Stone", "number": 7}),
}
COMICS = {
    "chapter in a volume": ("Saga/Saga Vol.02 Ch.010.5.cbz", {"number": 10.5}),
    "volume of chapters": ("Saga/Saga v01 (c001-008).cbz", {"number": 1}),
    "annual": ("Saga/Saga Annual 01.cbz", {"series": "Saga", "number": None}),
    "publisher": ("Marvel/Spider-Man 2099 003.cbz", {"series": "Spider-Man 2099", "number": 3}),
    "loose page": ("Saga/Ch 1/001.jpg", ignored("loose-page")),
}
GAMES = {
    "track": ("psx/Tekken 3 (USA) (Track 02).bin", {"title": "Tekken 3", "companion": True}),
    "disc by name": ("psx/Fable/disc2.cue", {"title": "Fable", "disc": 2}),
    "list of discs": ("psx/Fable (USA).m3u", {"type": "game", "title": "Fable"}),
    "genre": ("snes/RPG/Chrono Trigger (USA).sfc", {"title": "Chrono Trigger"}),
    "installer": ("linux/Celeste/setup.sh", {"form": "PC_LINUX_INSTALLER"}),
    "tar": ("linux/Celeste.tar.xz", {"title": "Celeste", "form": "PC_LINUX_PORTABLE"}),
    "wrapper": ("ps3/Flower/BLUS1/PS3_GAME/PARAM.SFO", {"root": "ps3/Flower"}),
    "in a tree": ("ps3/Flower/PS3_GAME/ICON0.PNG", ignored("game-tree")),
    "steam library": ("steam/steamapps/appmanifest_400.acf", {"root": "steam/steamapps"}),
    "unknown platform": ("amiga/Lemmings.adf", ignored("unknown-platform")),
}
FOLDERS = {
    "picture": ("Trip/cover.JPG", {"type": "media"}),
    "playlist": ("radio.m3u8", {"type": "playlist"}),
    "too deep": ("a/" * 65 + "b.mp4", ignored("too-deep")),
    "too long": ("a" * 600 + ".mp4", ignored("too-long")),
}
# fmt: on

RULES = {
    f"{library_type}: {name}": (LibraryType(library_type), *row)
    for library_type, rows in {
        "show": SHOWS,
        "movie": MOVIES,
        "music": MUSIC,
        "book": BOOKS,
        "comic": COMICS,
        "game": GAMES,
        "folder": FOLDERS,
    }.items()
    for name, row in rows.items()
}


@pytest.mark.parametrize(("library_type", "path", "expected"), RULES.values(), ids=RULES)
def test_rule(library_type, path, expected):
    shape = as_json(interpret(library_type, path))
    assert {key: shape.get(key) for key in expected} == expected
