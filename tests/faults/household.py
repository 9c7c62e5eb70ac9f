"""A small home for all kinds of media, and the changes that its owner makes."""

import shutil

from tests.support import media

SHOW = "TV/Harbour (2019)"


def furnish(root):
    for number, film in enumerate(("Heat (1995)", "Up (2009)", "Fargo (1996)"), 1):
        media.write_video(root / f"Movies/{film}/{film}.mkv", seconds=number, subtitles=["eng"])
    media.write_picture(root / "Movies/Heat (1995)/poster.jpg")
    media.write_bytes(root / "Movies/Up (2009)/movie.nfo", b"<movie><title>Up!</title></movie>")
    media.write_bytes(root / "Movies/Broken (2001).mkv", b"no film")
    for number, name in enumerate(("s01e01", "s01e02-e03", "s01e04"), 1):
        media.write_video(root / f"{SHOW}/Season 1/{name}.mkv", seconds=number)
    subtitle = b"1\n00:00:00,000 --> 00:00:01,000\nAhoy\n"
    media.write_bytes(root / f"{SHOW}/Season 1/s01e01.en.srt", subtitle)
    for artist, album, titles in (
        ("Ann", "Single", ["Tide"]),
        ("Ann", "Waters", ["Ebb", "Tide", "Flow"]),
        ("Bob", "Stones", ["Flint", "Slate"]),
    ):
        for number, title in enumerate(titles, 1):
            path = root / f"Music/{artist}/{album}/{number} {title}.mp3"
            media.write_audio(path, title=title, artist=artist, album=album, cover=True)
    media.write_bytes(root / "Music/Best.m3u", b"Bob/Stones/1 Flint.mp3\nAnn/Waters/1 Ebb.mp3\n")
    return root


def rearrange(root):
    """Move, rename, upgrade, delete and add."""
    (root / SHOW).rename(root / "TV/Port (2019)")
    (root / "TV/Port (2019)/Season 1/s01e04.mkv").unlink()
    (root / "Movies/Heat (1995)/Heat (1995).mkv").rename(root / "Movies/Heat (1996).mkv")
    (root / "Movies/Up (2009)/Up (2009).mkv").unlink()
    media.write_video(root / "Movies/Up (2009)/Up (2009) 1080p.mp4", seconds=2)
    media.write_video(root / "Movies/Fargo (1996)/Fargo (1996).mkv", seconds=4)
    shutil.rmtree(root / "Music/Ann/Single")
    (root / "Music/Bob").rename(root / "Music/Robert")
    media.write_audio(root / "Music/Cy/New/1.flac", title="Dawn", artist="Cy", album="New")
