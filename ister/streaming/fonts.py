"""A video's attached fonts, each taken out when it is first asked for."""

from functools import partial

import msgspec

from ister.catalog.models import File
from ister.catalog.sources import source_of
from ister.catalog.stores import derived_path
from ister.errors import NotFoundError
from ister.media.fonts import font_bytes, font_list
from ister.media.formats import Medium
from ister.net.payload import Payload
from ister.storage.source import Source
from ister.streaming.on_demand import derived, payload_of


def list_payload(file: File) -> Payload:
    return payload_of(_list(file), "application/json")


def font_payload(file: File, index: int) -> Payload:
    with _list(file).open() as stream:
        types = {font["index"]: font["mimeType"] for font in msgspec.json.decode(stream.read())}
    if index not in types:
        raise NotFoundError("The file has no such font.")
    path = derived_path("fonts", file.pk, file.revision, f"-{index}")
    return payload_of(derived(path, partial(font_bytes, source_of(file).open, index)), types[index])


def _list(file: File) -> Source:
    if file.medium != Medium.VIDEO:
        raise NotFoundError("The file is no video.")
    path = derived_path("fonts", file.pk, file.revision, ".json")
    return derived(path, partial(font_list, source_of(file).open))
