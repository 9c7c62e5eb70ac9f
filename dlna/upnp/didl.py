"""Writing entries as DIDL-Lite.

The document travels as the text of a SOAP element, so it is written escaped, and its texts twice.
Escaping it afterwards would take a tenth of a page's time.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from dlna.upnp.brands import Brand
from dlna.upnp.objects import FOLDER, Details, DidlEntry, Format, Resource
from dlna.upnp.profiles import THUMBNAIL_FEATURES, content_features, mime_type_for, profile_for
from dlna.upnp.xmltext import escape_twice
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
    '&lt;DIDL-Lite xmlns="urn:schemas-upnp-org:metadata-1-0/DIDL-Lite/" '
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
        document = "".join([f"{_OPENING}{namespaces}&gt;", *parts, "&lt;/DIDL-Lite&gt;"])
        if self.brand.ascii_only:
            document = re.sub(r"[^\x00-\x7f]", _without_accents, document)
        if self.brand.escapes_apostrophes:
            document = document.replace("'", "&amp;apos;")
        return document, len(parts)

    def _container(self, entry: DidlEntry, parent_id: str) -> str:
        attributes = f' id="{entry.id}" parentID="{parent_id}" restricted="1"'
        if "@childCount" in self.wanted:
            attributes += f' childCount="{entry.child_count}"'
        if "@searchable" in self.wanted:
            attributes += ' searchable="1"'
        used = _element("upnp:storageUsed", -1) if entry.upnp_class == FOLDER else ""
        named = _element("dc:title", entry.title) + _element("upnp:class", entry.upnp_class)
        details = self._details(entry.details)
        return f"&lt;container{attributes}&gt;{named}{details}{used}&lt;/container&gt;"

    def _item(self, entry: DidlEntry, resource: Resource, parent_id: str) -> str:
        title, details = escape_twice(entry.title), entry.details
        if resource.subtitle_paths and self.brand.dot_in_subtitled_titles and "." not in title:
            title += "."
        original = f' refID="{entry.ref_id}"' if entry.ref_id else ""
        resources = self._resources(resource, details.art_path) if "res" in self.wanted else ""
        samsung = self._samsung_elements(entry, resource) if self.brand.samsung_elements else ""
        return (
            f'&lt;item id="{entry.id}" parentID="{parent_id}" restricted="1"{original}&gt;'
            f"&lt;dc:title&gt;{title}&lt;/dc:title&gt;"
            f"&lt;upnp:class&gt;{entry.upnp_class}&lt;/upnp:class&gt;"
            f"{self._details(details)}{resources}{samsung}&lt;/item&gt;"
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
            text += _recurring_element("dc:date", details.date)
        if details.description and "dc:description" in wanted:
            text += _element("dc:description", details.description)
        if (number := details.track_number) is not None and "upnp:originalTrackNumber" in wanted:
            text += _recurring_element("upnp:originalTrackNumber", number)
        if (number := details.episode_number) is not None and "upnp:episodeNumber" in wanted:
            text += _recurring_element("upnp:episodeNumber", number)
        if details.art_path and "upnp:albumArtURI" in wanted:
            url = self.base_url + details.art_path
            text += _recurring_element("upnp:albumArtURI", url, ' dlna:profileID="JPEG_TN"')
        return text

    def _samsung_elements(self, entry: DidlEntry, resource: Resource) -> str:
        text = ""
        if resource.subtitle_paths and "sec:CaptionInfoEx" in self.wanted:
            url = self.base_url + resource.subtitle_paths[0]
            text += _element("sec:CaptionInfoEx", url, ' sec:type="srt"')
        if "sec:dcmInfo" in self.wanted:
            position = self.bookmarks_ms.get(resource.id, 0) // self.brand.bookmark_unit_ms
            folder = entry.title.replace(",", " ")
            text += _element("sec:dcmInfo", f"CREATIONDATE=0,FOLDER={folder},BM={position}")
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
                further += _element("res", url, ' protocolInfo="http-get:*:text/srt:*"')
        if art_path and resource.format.medium != Medium.AUDIO:
            protocol = f' protocolInfo="http-get:*:image/jpeg:{THUMBNAIL_FEATURES}"'
            further += _element("res", self.base_url + art_path, protocol)
        return (
            f"{opening}{sized}{timed}{rated}{subtitled}&gt;"
            f"{self.base_url}/media/{resource.id}.{resource.format.extension}&lt;/res&gt;{further}"
        )


def _element(name: str, text: str | int, attributes: str = "") -> str:
    return f"&lt;{name}{attributes}&gt;{escape_twice(str(text))}&lt;/{name}&gt;"


_recurring_element = lru_cache(maxsize=512)(_element)  # For numbers, dates and covers.


@lru_cache(maxsize=256)
def _resource_opening(wanted: frozenset[str], brand: Brand, alike: Format) -> str:
    """Write what files of one format have in common."""
    features = content_features(alike.medium, profile_for(alike, brand), alike.seekable)
    text = f'&lt;res protocolInfo="http-get:*:{mime_type_for(alike, brand)}:{features}"'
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
        text += _element("dc:creator", ", ".join(artists))
    for artist in artists if "upnp:artist" in wanted else ():
        text += _element("upnp:artist", artist)
    if album_artist and "upnp:artist" in wanted:
        text += _element("upnp:artist", album_artist, ' role="AlbumArtist"')
    for genre in genres if "upnp:genre" in wanted else ():
        text += _element("upnp:genre", genre)
    if album and "upnp:album" in wanted:
        text += _element("upnp:album", album)
    if series and "upnp:seriesTitle" in wanted:
        text += _element("upnp:seriesTitle", series)
    if disc_number is not None and "upnp:originalDiscNumber" in wanted:
        text += _element("upnp:originalDiscNumber", disc_number)
    if season_number is not None and "upnp:episodeSeason" in wanted:
        text += _element("upnp:episodeSeason", season_number)
    return text


def _without_accents(match: re.Match[str]) -> str:
    # Only a letter may come of it: "≮" decomposes to "<", which is markup.
    base = unicodedata.normalize("NFKD", match[0])[0]
    if unicodedata.combining(base):
        return ""
    return base if base.isascii() and base.isalnum() else "?"
