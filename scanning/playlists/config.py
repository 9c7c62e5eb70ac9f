"""The default playlist: a list that is served without ever having been added."""

from pathlib import Path

from ister import config


class PlaylistsConfig(config.Config, frozen=True):
    default_playlist: str = "default.m3u"  # Relative to the data folder; "off" for none.


def default_playlist() -> Path | None:
    """Return the file, if it is switched on and exists."""
    named = config.read(PlaylistsConfig).default_playlist
    path = config.data_dir() / Path(named).expanduser()
    return path if named.lower() != "off" and path.is_file() else None
