"""What the pages call the catalog's codes."""

from ister import config
from ister.catalog.age_ratings import least_age
from ister.catalog.config import RatingsConfig
from ister.catalog.kinds import KINDS, LOCAL_SOURCE, USER_SOURCE, Origin

ORIGINS: dict[int, str] = {
    Origin.MANUAL: "An admin",
    Origin.SIDECAR: "A file beside it",
    Origin.CONTENT: "The file itself",
    Origin.PROVIDER: "A provider",
    Origin.GUESS: "Ister",
}
_SOURCES = {
    LOCAL_SOURCE: "the files",
    USER_SOURCE: "an admin",
    "TMDB": "TMDB",
    "MUSICBRAINZ": "MusicBrainz",
    "PODCAST_FEED": "the feed",
}
STAGES = {
    "walk": "Finding files",
    "read": "Reading files",
    "game_trees": "Sizing games",
    "register": "Filling the catalog",
    "sidecars": "Attaching artwork and subtitles",
    "tidy": "Tidying up",
    "playlists": "Reading playlists",
    "sizes": "Sizing playlist entries",
    "segments": "Finding intros and outros",
    "crop": "Finding black bars",
    "stills": "Taking stills",
    "subtitles": "Extracting subtitles",
    "blurhash": "Making picture placeholders",
    "cache_blurhash": "Making picture placeholders",
    "metadata": "Fetching metadata",
    "metadata_backfill": "Fetching metadata",
    "book_series": "Grouping books into series",
    "podcast_feeds": "Reading feeds",
    "search": "Indexing for search",
    "statistics": "Tuning the database",
    "clean_cache": "Cleaning the cache",
    "sweep_streams": "Cleaning the stream cache",
}


def noun_of(kind: str) -> str:
    return KINDS[kind].noun if kind in KINDS else kind


def stage_label(name: str) -> str:
    return STAGES.get(name) or name.replace("_", " ").capitalize()


def clock(duration_ms: int) -> str:
    """Return a position as a player shows it: 4:05, or 1:04:05."""
    minutes, seconds = divmod(round(duration_ms / 1000), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def length(duration_ms: float) -> str:
    """Return a duration as people say it: 40 s, 52 min, 1 h 52 min."""
    if duration_ms < 59_500:
        return f"{round(duration_ms / 1000)} s"
    hours, minutes = divmod(round(duration_ms / 60_000), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def age_meaning(rating: str) -> str:
    """Say what age limits make of a rating."""
    age = least_age(rating, config.read(RatingsConfig).metadata_country)
    if age is None:
        return "Age limits count it as unrated: give an age, or a rating such as PG-13 or FSK 12."
    return f"For age limits, that is age {age}."


def source_label(source: str) -> str:
    return _SOURCES.get(source) or source.replace("_", " ").title()
