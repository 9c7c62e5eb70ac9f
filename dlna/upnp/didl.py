"""Writing entries as DIDL-Lite."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from dlna.upnp.brands import Brand
from dlna.upnp.objects import FOLDER, Details, DidlEntry, Format, Resource
from dlna.upnp.profiles import THUMBNAIL_FEATURES, content_features, mime_type_for, profile_for
from dlna.upnp.xmltext import escape
from ister.media.formats import Medium

# A longer page is cut short, and the player asks for the rest.
MAX_PAGE_CHARACTERS = 16 * 1024 * 1024

OPTIONAL_PROPERTIES = frozenset(
    """@childCount @searchable dc:creator dc:date dc:description upnp:artist upnp:album upnp:genre
    upnp:originalDiscNumber upnp:originalTrackNumber upnp:seriesTitle upnp:episodeSeason
    upnp:episodeNumber upnp:albumArtURI res res@size res@duration res@bitrate res@resolution
    res@nrAudioChannels res@sampleFrequency res@pv:subtitleFileType res@pv:subtitleFileUri
    pv:subtitleFileType pv:subtitleFileUri sec:CaptionInfoEx sec:dcmInfo""".split()  # noqa: SIM905
)

_OPENING = (
    '<DIDL-Lite xmlns="urn:schemas-upnp-org:metadata-1-0/DIDL-Lite/" '
    'xmlns:dc="http://purl.org/dc/elements/1.1/" '
    'xmlns:upnp="urn:schemas-upnp-org:metadata-1-0/upnp/" '
    'xmlns:dlna="urn:schemas-dlna-org:metadata-1-0/"'
)
_SEC = 'xmlns:sec="http://www.sec.co.kr/dlna"'
_PV = 'xmlns:pv="http://www.pv.com/pvns/"'
_MILLISECONDS = [f".{count:03}" for count in range(1000)]


def format_duration(duration_ms: int) -> str:
    return _whole_seconds(duration_ms // 1000) + _MILLISECONDS[duration_ms % 1000]


@lru_cache(maxsize=1024)
def _whole_seconds(seconds: int) -> str:
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"


@dataclass(frozen=True, slots=True)
class DidlWriter:
    base_url: str
    brand: Brand
    wanted: frozenset[str]
    bookmarks_ms: Mapping[str, int]

    def write(self, entries: Iterable[DidlEntry], parent_id: str | None = None) -> tuple[str, int]:
        """Return the document and the number of entries in it."""
        parts: list[str] = []
        characters = 0
        for entry in entries:
            if (resource := entry.resource) is None:
                part = self._container(entry, parent_id or entry.parent_id)
            else:
                part = self._item(entry, resource, parent_id or entry.parent_id)
            parts.append(part)
            characters += len(part)
            if characters > MAX_PAGE_CHARACTERS:
                break
        namespaces = f" {_SEC}" if self.brand.samsung_elements else ""
        document = f"{_OPENING}{namespaces}>{''.join(parts)}</DIDL-Lite>"
        if self.brand.ascii_only:
            document = re.sub(r"[^\x00-\x7f]", _without_accents, document)
        if self.brand.escapes_apostrophes:
            document = document.replace("'", "&apos;")
        return document, len(parts)

    def _container(self, entry: DidlEntry, parent_id: str) -> str:
        wanted = self.wanted
        count = f' childCount="{entry.child_count}"' if "@childCount" in wanted else ""
        searchable = ' searchable="1"' if "@searchable" in wanted else ""
        used = "<upnp:storageUsed>-1</upnp:storageUsed>" if entry.upnp_class == FOLDER else ""
        return (
            f'<container id="{entry.id}" parentID="{parent_id}" restricted="1"{count}{searchable}>'
            f"<dc:title>{escape(entry.title)}</dc:title><upnp:class>{entry.upnp_class}</upnp:class>"
            f"{self._details(entry.details)}{used}</container>"
        )

    def _item(self, entry: DidlEntry, resource: Resource, parent_id: str) -> str:
        title, details = escape(entry.title), entry.details
        if resource.subtitle_paths and self.brand.dot_in_subtitled_titles and "." not in title:
            title += "."
        original = f' refID="{entry.ref_id}"' if entry.ref_id else ""
        resources = self._resources(resource, details.art_path) if "res" in self.wanted else ""
        samsung = self._samsung_elements(entry, resource) if self.brand.samsung_elements else ""
        return (
            f'<item id="{entry.id}" parentID="{parent_id}" restricted="1"{original}>'
            f"<dc:title>{title}</dc:title><upnp:class>{entry.upnp_class}</upnp:class>"
            f"{self._details(details)}{resources}{samsung}</item>"
        )

    def _details(self, details: Details) -> str:
        wanted = self.wanted
        text = _shared_details(
            wanted,
            details.artists,
            details.album_artist,
            details.genres,
            details.album,
            details.series,
            details.disc_number,
            details.season_number,
        )
        if details.date and "dc:date" in wanted:
            text += f"<dc:date>{escape(details.date)}</dc:date>"
        if details.description and "dc:description" in wanted:
            text += f"<dc:description>{escape(details.description)}</dc:description>"
        if (number := details.track_number) is not None and "upnp:originalTrackNumber" in wanted:
            text += f"<upnp:originalTrackNumber>{number}</upnp:originalTrackNumber>"
        if (number := details.episode_number) is not None and "upnp:episodeNumber" in wanted:
            text += f"<upnp:episodeNumber>{number}</upnp:episodeNumber>"
        if details.art_path and "upnp:albumArtURI" in wanted:
            text += (
                '<upnp:albumArtURI dlna:profileID="JPEG_TN">'
                f"{self.base_url}{details.art_path}</upnp:albumArtURI>"
            )
        return text

    def _samsung_elements(self, entry: DidlEntry, resource: Resource) -> str:
        text = ""
        if resource.subtitle_paths and "sec:CaptionInfoEx" in self.wanted:
            url = self.base_url + resource.subtitle_paths[0]
            text += f'<sec:CaptionInfoEx sec:type="srt">{url}</sec:CaptionInfoEx>'
        if "sec:dcmInfo" in self.wanted:
            position = self.bookmarks_ms.get(resource.id, 0) // self.brand.bookmark_unit_ms
            folder = escape(entry.title.replace(",", " "))
            text += f"<sec:dcmInfo>CREATIONDATE=0,FOLDER={folder},BM={position}</sec:dcmInfo>"
        return text

    def _resources(self, resource: Resource, art_path: str | None) -> str:
        wanted, size, duration_ms = self.wanted, resource.size, resource.duration_ms
        opening = _resource_opening(wanted, self.brand, resource.format)
        sized = f' size="{size}"' if size and "res@size" in wanted else ""
        timed = rated = subtitled = further = ""
        if duration_ms and "res@duration" in wanted:
            timed = f' duration="{format_duration(duration_ms)}"'
        if size and duration_ms and "res@bitrate" in wanted:
            rated = f' bitrate="{size * 1000 // duration_ms}"'  # Bytes a second.
        if resource.subtitle_paths:
            urls = [self.base_url + path for path in resource.subtitle_paths]
            is_asked = wanted != OPTIONAL_PROPERTIES and any("pv:" in name for name in wanted)
            if is_asked or self.brand.subtitle_attributes:
                subtitled = f' {_PV} pv:subtitleFileType="SRT" pv:subtitleFileUri="{urls[0]}"'
            for url in urls if self.brand.subtitle_resources else ():
                further += f'<res protocolInfo="http-get:*:text/srt:*">{url}</res>'
        if art_path and resource.format.medium != Medium.AUDIO:
            further += (
                f'<res protocolInfo="http-get:*:image/jpeg:{THUMBNAIL_FEATURES}">'
                f"{self.base_url}{art_path}</res>"
            )
        return (
            f"{opening}{sized}{timed}{rated}{subtitled}>"
            f"{self.base_url}/media/{resource.id}.{resource.format.extension}</res>{further}"
        )


@lru_cache(maxsize=256)
def _resource_opening(wanted: frozenset[str], brand: Brand, alike: Format) -> str:
    """Write what files of one format have in common."""
    features = content_features(alike.medium, profile_for(alike, brand), alike.seekable)
    text = f'<res protocolInfo="http-get:*:{mime_type_for(alike, brand)}:{features}"'
    if alike.width and alike.height and "res@resolution" in wanted:
        text += f' resolution="{alike.width}x{alike.height}"'
    if alike.channels and "res@nrAudioChannels" in wanted:
        text += f' nrAudioChannels="{alike.channels}"'
    if alike.sample_rate and "res@sampleFrequency" in wanted:
        text += f' sampleFrequency="{alike.sample_rate}"'
    return text


@lru_cache(maxsize=128)
def _shared_details(
    wanted: frozenset[str],
    artists: tuple[str, ...],
    album_artist: str | None,
    genres: tuple[str, ...],
    album: str | None,
    series: str | None,
    disc_number: int | None,
    season_number: int | None,
) -> str:
    """Write what neighbours in a listing tend to have in common."""
    text = ""
    if artists and "dc:creator" in wanted:
        text += f"<dc:creator>{escape(', '.join(artists))}</dc:creator>"
    for artist in artists if "upnp:artist" in wanted else ():
        text += f"<upnp:artist>{escape(artist)}</upnp:artist>"
    if album_artist and "upnp:artist" in wanted:
        text += f'<upnp:artist role="AlbumArtist">{escape(album_artist)}</upnp:artist>'
    for genre in genres if "upnp:genre" in wanted else ():
        text += f"<upnp:genre>{escape(genre)}</upnp:genre>"
    if album and "upnp:album" in wanted:
        text += f"<upnp:album>{escape(album)}</upnp:album>"
    if series and "upnp:seriesTitle" in wanted:
        text += f"<upnp:seriesTitle>{escape(series)}</upnp:seriesTitle>"
    if disc_number is not None and "upnp:originalDiscNumber" in wanted:
        text += f"<upnp:originalDiscNumber>{disc_number}</upnp:originalDiscNumber>"
    if season_number is not None and "upnp:episodeSeason" in wanted:
        text += f"<upnp:episodeSeason>{season_number}</upnp:episodeSeason>"
    return text


def _without_accents(match: re.Match[str]) -> str:
    # Only a letter may come of it: "≮" decomposes to "<", which is markup.
    base = unicodedata.normalize("NFKD", match[0])[0]
    if unicodedata.combining(base):
        return ""
    return base if base.isascii() and base.isalnum() else "?"
