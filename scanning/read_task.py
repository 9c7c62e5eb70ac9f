"""Reading one file, as a decoder process does it: all the work that needs no database."""

from typing import Any

import msgspec

from ister.media.facts import StreamFacts
from ister.storage.base import StorageSpec
from ister.storage.source import open_storage
from scanning import readers

STREAM_COLUMNS = StreamFacts.__struct_fields__
_ENCODER = msgspec.json.Encoder()


# Structs, which are made and pickled several times as fast as named tuples.
class ReadTask(msgspec.Struct, frozen=True):
    spec: StorageSpec
    path: str
    size: int
    role: str
    file_id: int
    revision: int


class Reading(msgspec.Struct, frozen=True):
    facts_json: str | None = None
    duration_ms: int | None = None
    streams: tuple[tuple[Any, ...], ...] = ()
    warning: str | None = None


def prefetch(task: ReadTask) -> None:
    """Ask for the files ahead, since a disk serves many requests at once much faster."""
    open_storage(task.spec).prefetch(task.path)


def read_file(task: ReadTask) -> Reading:
    with open_storage(task.spec).open(task.path, task.size) as stream:
        facts = readers.read(task.role, task.path.rpartition("/")[2], stream)
    streams = tuple(map(msgspec.structs.astuple, facts.streams))
    return Reading(_ENCODER.encode(facts).decode(), facts.duration_ms, streams, facts.warning)
