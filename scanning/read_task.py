"""Reading one file, as a decoder process does it: all the work that needs no database."""

from typing import Any, NamedTuple

import msgspec

from ister.catalog.kinds import FileRole
from ister.media.facts import StreamFacts
from ister.storage.base import StorageSpec
from ister.storage.source import open_storage
from scanning import readers

STREAM_COLUMNS = StreamFacts.__struct_fields__
_ENCODER = msgspec.json.Encoder()


class ReadTask(NamedTuple):
    spec: StorageSpec
    path: str
    size: int
    role: str
    file_id: int
    revision: int


class Reading(NamedTuple):
    facts_json: str | None = None
    duration_ms: int | None = None
    streams: tuple[tuple[Any, ...], ...] = ()
    warning: str | None = None


def read_file(task: ReadTask) -> Reading:
    with open_storage(task.spec).open(task.path, task.size) as stream:
        facts = readers.read(FileRole(task.role), task.path.rpartition("/")[2], stream)
    streams = tuple(map(msgspec.structs.astuple, facts.streams))
    return Reading(_ENCODER.encode(facts).decode(), facts.duration_ms, streams, facts.warning)
