"""Writing entries as DIDL-Lite."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from dlna.upnp.brands import Brand
from dlna.upnp.objects import FOLDER, NO_DETAILS, Details, Entry, Resource
from dlna.upnp.profiles import THUMBNAIL_FEATURES, content_features, mime_type_for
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


def media_path(resource: Resource) -> str:
    return f"/media/{resource.id}.{resource.extension}"


def format_duration(duration_ms: int) -> str:
    seconds, milliseconds = divmod(duration_ms, 1000)
    # This takes half the time of an f-string with padding, for every item of a page.
    return "%d:%02d:%02d.%03d" % (seconds // 3600, seconds // 60 % 60, seconds % 60, milliseconds)  # noqa: UP031


@dataclass(frozen=True, slots=True)
class DidlWriter:
    base_url: str
    brand: Brand
    wanted: frozenset[str]
    bookmarks_ms: Mapping[str, int]

    def write(self, entries: Iterable[Entry], parent_id: str | None = None) -> tuple[str, int]:
        """Return the document and the number of entries in it."""
        parts: list[str] = []
        characters = 0
        for entry in entries:
            parts.append(self._entry(entry, parent_id or entry.parent_id))
            characters += len(parts[-1])
            if characters > MAX_PAGE_CHARACTERS:
                break
        namespaces = f" {_SEC}" if self.brand.samsung_elements else ""
        document = f"{_OPENING}{namespaces}>{''.join(parts)}</DIDL-Lite>"
        if self.brand.ascii_only:
            document = re.sub(r"[^\x00-\x7f]", _without_accents, document)
        if self.brand.escapes_apostrophes:
            document = document.replace("'", "&apos;")
        return document, len(parts)

    def _entry(self, entry: Entry, parent_id: str) -> str:
        resource = entry.resource
        title = escape(entry.title)
        if resource and resource.subtitle_paths and self.brand.dot_in_subtitled_titles:
            title += "" if "." in title else "."
        attributes = f'id="{entry.id}" parentID="{parent_id}" restricted="1"'
        body = f"<dc:title>{title}</dc:title><upnp:class>{entry.upnp_class}</upnp:class>"
        if entry.details != NO_DETAILS:
            body += self._details(entry.details)
        if resource is not None:
            if entry.ref_id:
                attributes += f' refID="{entry.ref_id}"'
            return f"<item {attributes}>{body}{self._playable(entry, resource)}</item>"
        if "@childCount" in self.wanted:
            attributes += f' childCount="{len(entry.children or ())}"'
        if "@searchable" in self.wanted:
            attributes += ' searchable="1"'
        if entry.upnp_class == FOLDER:
            body += "<upnp:storageUsed>-1</upnp:storageUsed>"
        return f"<container {attributes}>{body}</container>"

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

    def _playable(self, entry: Entry, resource: Resource) -> str:
        text = self._resources(resource, entry.details.art_path) if "res" in self.wanted else ""
        if not self.brand.samsung_elements:
            return text
        if resource.subtitle_paths and "sec:CaptionInfoEx" in self.wanted:
            url = self.base_url + resource.subtitle_paths[0]
            text += f'<sec:CaptionInfoEx sec:type="srt">{url}</sec:CaptionInfoEx>'
        if "sec:dcmInfo" in self.wanted:
            position = self.bookmarks_ms.get(resource.id, 0) // self.brand.bookmark_unit_ms
            folder = escape(entry.title.replace(",", " "))
            text += f"<sec:dcmInfo>CREATIONDATE=0,FOLDER={folder},BM={position}</sec:dcmInfo>"
        return text

    def _resources(self, resource: Resource, art_path: str | None) -> str:
        features = content_features(resource.medium, resource.profile, resource.seekable)
        text = (
            f'<res protocolInfo="http-get:*:{mime_type_for(resource, self.brand)}:{features}"'
            f"{self._attributes(resource)}>{self.base_url}{media_path(resource)}</res>"
        )
        if self.brand.subtitle_resources:
            for path in resource.subtitle_paths:
                text += f'<res protocolInfo="http-get:*:text/srt:*">{self.base_url}{path}</res>'
        if art_path and resource.medium != Medium.AUDIO:
            text += (
                f'<res protocolInfo="http-get:*:image/jpeg:{THUMBNAIL_FEATURES}">'
                f"{self.base_url}{art_path}</res>"
            )
        return text

    def _attributes(self, resource: Resource) -> str:
        wanted, text = self.wanted, ""
        if resource.size and "res@size" in wanted:
            text += f' size="{resource.size}"'
        if resource.duration_ms and "res@duration" in wanted:
            text += f' duration="{format_duration(resource.duration_ms)}"'
        if resource.size and resource.duration_ms and "res@bitrate" in wanted:
            text += f' bitrate="{resource.size * 1000 // resource.duration_ms}"'  # Bytes a second.
        if resource.width and resource.height and "res@resolution" in wanted:
            text += f' resolution="{resource.width}x{resource.height}"'
        if resource.channels and "res@nrAudioChannels" in wanted:
            text += f' nrAudioChannels="{resource.channels}"'
        if resource.sample_rate and "res@sampleFrequency" in wanted:
            text += f' sampleFrequency="{resource.sample_rate}"'
        if resource.subtitle_paths and self._wants_subtitle_attributes():
            url = self.base_url + resource.subtitle_paths[0]
            text += f' {_PV} pv:subtitleFileType="SRT" pv:subtitleFileUri="{url}"'
        return text

    def _wants_subtitle_attributes(self) -> bool:
        named = self.wanted != OPTIONAL_PROPERTIES and any("pv:" in name for name in self.wanted)
        return named or self.brand.subtitle_attributes


@lru_cache(maxsize=1024)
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
    elements = (
        ("dc:creator", "", ", ".join(artists) or None),
        *(("upnp:artist", "", artist) for artist in artists),
        ("upnp:artist", ' role="AlbumArtist"', album_artist),
        *(("upnp:genre", "", genre) for genre in genres),
        ("upnp:album", "", album),
        ("upnp:seriesTitle", "", series),
        ("upnp:originalDiscNumber", "", disc_number),
        ("upnp:episodeSeason", "", season_number),
    )
    return "".join(
        [
            f"<{name}{attributes}>{escape(str(value))}</{name}>"
            for name, attributes, value in elements
            if value is not None and name in wanted
        ]
    )


def _without_accents(match: re.Match[str]) -> str:
    # Only a letter may come of it: "≮" decomposes to "<", which is markup.
    base = unicodedata.normalize("NFKD", match[0])[0]
    if unicodedata.combining(base):
        return ""
    return base if base.isascii() and base.isalnum() else "?"
