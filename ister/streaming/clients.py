"""What a client says that it takes, and which version of an item suits it."""

from collections.abc import Mapping, Sequence
from typing import Any

from ister.catalog.kinds import StreamType
from ister.catalog.models import File
from ister.catalog.queries.items import parse_id
from ister.catalog.queries.stretches import Stretch
from ister.errors import IsterError
from ister.media.hdr import HDR10, HLG
from ister.streaming.decision import Audio, Client, Media, Video, best_version

# For a client that says nothing. Few can show Dolby Vision 5, and the rest get wrong colours.
USUAL_CLIENT = Client(hdr=(HDR10, HLG))


def client_of(parameters: Mapping[str, Any]) -> Client:
    """Read the query parameters in which a client states what it takes."""

    def limit(name: str) -> int | None:
        if not (text := parameters.get(name)):
            return None
        if not (number := parse_id(text)):
            raise IsterError(f"{name} must be a whole number, from 1.")
        return number

    return Client(
        video_codecs=listed(parameters, "videoCodecs"),
        audio_codecs=listed(parameters, "audioCodecs"),
        hdr=listed(parameters, "hdr"),
        max_channels=limit("maxChannels"),
        max_bit_rate=limit("maxBitrate"),
        max_width=limit("maxWidth"),
        max_height=limit("maxHeight"),
    )


def listed(parameters: Mapping[str, Any], name: str) -> tuple[str, ...] | None:
    text = parameters.get(name)
    return None if text is None else tuple(text.lower().replace(",", " ").split())


def media_of(file: File) -> Media:
    """Describe a file from what the scan found."""
    facts = file.facts
    picture = next((stream for stream in facts.streams if stream.type == StreamType.VIDEO), None)
    sounds = [stream for stream in facts.streams if stream.type == StreamType.AUDIO]
    sound = max(sounds, key=lambda stream: stream.default, default=None)
    video = None
    if picture is not None:
        # Headers do not give the depth, but HDR has ten bits.
        depth = 10 if facts.hdr else 8
        video = Video(picture.codec, picture.width or 0, picture.height or 0, depth, facts.hdr)
    return Media(
        facts.format,
        file.size * 8000 // file.duration_ms if file.duration_ms else 0,
        video,
        Audio(sound.codec, sound.channels or 2) if sound else None,
    )


def default_stretches(
    by_item: Mapping[int, Sequence[Stretch]], client: Client
) -> dict[int, Stretch]:
    """Return the start of each item's best version that the client plays."""
    starts = {
        pk: [stretch for stretch in own if stretch.part <= 1 and not stretch.is_extra]
        for pk, own in by_item.items()
    }
    versions = {pk: own for pk, own in starts.items() if len(own) > 1}
    files = File.objects.in_bulk([stretch.file_id for own in versions.values() for stretch in own])
    return {pk: own[0] for pk, own in by_item.items()} | {
        pk: own[best_version([media_of(files[stretch.file_id]) for stretch in own], client)]
        for pk, own in versions.items()
    }
