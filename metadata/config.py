"""The providers' settings."""

from ister import config


class MetadataConfig(config.Config, frozen=True):
    metadata_languages: tuple[str, ...] = ("en",)
    contact: str | None = None  # The operator's e-mail address or URL, which providers ask for.
    tmdb_token: str | None = None
    tmdb_url: str = "https://api.themoviedb.org/3"
    tmdb_image_url: str = "https://image.tmdb.org/t/p"
    musicbrainz_url: str = "https://musicbrainz.org/ws/2"
    cover_art_url: str = "https://coverartarchive.org"
    open_library_url: str = "https://openlibrary.org"
    open_library_covers_url: str = "https://covers.openlibrary.org"
    wikidata_url: str = "https://www.wikidata.org"
    wikipedia_url: str = "https://{language}.wikipedia.org"
    podcast_directory_url: str = "https://itunes.apple.com"
    steam_url: str = "https://cdn.cloudflare.steamstatic.com"


def is_offline() -> bool:
    return config.read(config.CoreConfig).offline
