"""The providers, in the order in which they are asked: a later one follows an earlier's leads."""

from metadata.providers.base import Provider
from metadata.providers.musicbrainz import MusicBrainz
from metadata.providers.open_library import OpenLibrary
from metadata.providers.steam import Steam
from metadata.providers.tmdb import Tmdb
from metadata.providers.wikidata import Wikidata
from metadata.web import Web

PROVIDERS: tuple[type[Provider], ...] = (Tmdb, Steam, OpenLibrary, MusicBrainz, Wikidata)


def usable_providers(web: Web) -> list[Provider]:
    return [provider for provider in (kind(web) for kind in PROVIDERS) if provider.is_usable()]
