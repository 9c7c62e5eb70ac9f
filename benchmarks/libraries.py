"""Makes large libraries of small tagged files."""

import random
from pathlib import Path

from tests.support.media import write_audio, write_picture, write_video

_TEXT = (
    "amber bright cold deep ember fallow glass harbour iron june kite lantern meadow north "
    "océan paper quiet river slow tide under velvet winter yellow zéro ночь 夜"
)
_WORDS = _TEXT.split()
TRACKS_PER_ALBUM, ALBUMS_PER_ARTIST = 12, 4
EPISODES_PER_SEASON, SEASONS_PER_SHOW = 12, 4


def make_library(root: Path, file_count: int, seed: int = 1) -> Path:
    """Fill Music (80%, half MP3 and half FLAC), TV (15%) and Movies (5%), unless already done."""
    done = root.with_name(f"{root.name}.done")
    if not done.exists():
        rng = random.Random(seed)
        make_music(root / "Music", file_count * 80 // 100, rng)
        make_shows(root / "TV", file_count * 15 // 100, rng)
        make_movies(root / "Movies", file_count * 5 // 100, rng)
        done.touch()
    return root


def words(rng: random.Random, count: int = 3) -> str:
    return " ".join(rng.sample(_WORDS, count)).title()


def make_music(root: Path, count: int, rng: random.Random) -> None:
    for n in range(count):
        album_number, number = divmod(n, TRACKS_PER_ALBUM)
        if n % (TRACKS_PER_ALBUM * ALBUMS_PER_ARTIST) == 0:
            artist = words(rng, 4)
        if number == 0:
            album, year, genre = words(rng), rng.randint(1960, 2025), words(rng, 1)
            folder = root / artist / f"{album} ({year})"
            if album_number % 4 == 0:
                write_picture(folder / "cover.jpg")
        title = words(rng)
        write_audio(
            folder / f"{number + 1:02} - {title}.{'flac' if album_number % 2 else 'mp3'}",
            title=title,
            artist=f"{artist} feat. {words(rng, 2)}" if rng.random() < 0.05 else artist,
            album=album,
            album_artist=artist,
            number=number + 1,
            released=year,
            genre=genre,
        )


def make_shows(root: Path, count: int, rng: random.Random) -> None:
    for n in range(count):
        season, episode = divmod(n % (EPISODES_PER_SEASON * SEASONS_PER_SHOW), EPISODES_PER_SEASON)
        if season == episode == 0:
            show = f"{words(rng, 4)} ({rng.randint(1960, 2025)})"
        name = f"{show} - S{season + 1:02}E{episode + 1:02} - {words(rng)} [WEBDL-1080p].mkv"
        write_video(root / show / f"Season {season + 1:02}" / name, audio_languages=["eng"])


def make_movies(root: Path, count: int, rng: random.Random) -> None:
    for _ in range(count):
        name = f"{words(rng, 4)} ({rng.randint(1960, 2025)})"
        write_video(root / name / f"{name}.mkv", audio_languages=["eng"])
