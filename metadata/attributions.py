"""The credit that providers ask for."""

from dataclasses import dataclass

from ister import config
from ister.catalog.models import Metadata
from metadata.config import MetadataConfig


@dataclass(frozen=True, slots=True)
class Attribution:
    source: str
    name: str
    url: str
    notice: str | None = None
    license: str | None = None


_TMDB = Attribution(
    "TMDB",
    "The Movie Database (TMDB)",
    "https://www.themoviedb.org",
    "This product uses the TMDB API but is not endorsed or certified by TMDB.",
)
_KEYLESS = (
    Attribution(
        "MUSICBRAINZ", "MusicBrainz", "https://musicbrainz.org", license="CC0; genres CC BY-NC-SA"
    ),
    Attribution(
        "COVER_ART_ARCHIVE",
        "Cover Art Archive",
        "https://coverartarchive.org",
        "Covers belong to their owners.",
    ),
    Attribution("OPEN_LIBRARY", "Open Library", "https://openlibrary.org"),
    Attribution("WIKIDATA", "Wikidata", "https://www.wikidata.org", license="CC0"),
    Attribution(
        "WIKIPEDIA",
        "Wikipedia",
        "https://www.wikipedia.org",
        "Each text links to its article.",
        "CC BY-SA",
    ),
    Attribution(
        "WIKIMEDIA_COMMONS",
        "Wikimedia Commons",
        "https://commons.wikimedia.org",
        "Each picture has its own licence.",
    ),
)


def attributions() -> list[Attribution]:
    """Return the providers to credit. TMDB is one while it has a token or any text left."""
    has_token = config.read(MetadataConfig).tmdb_token
    uses_tmdb = has_token or Metadata.objects.filter(source=_TMDB.source).exists()
    return [_TMDB, *_KEYLESS] if uses_tmdb else list(_KEYLESS)
