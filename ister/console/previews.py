"""What a scan would make of a location, judged from a sample of its paths."""

from dataclasses import dataclass

from ister.catalog.kinds import FileRole, LibraryType
from ister.catalog.locations import Location
from ister.console.words import noun_of
from scanning import naming
from scanning.add_location import sample_paths
from scanning.naming.meanings import Ignored, Meaning

SHOWN_RECOGNISED = 4
SHOWN_SKIPPED = 2
_BESIDE_MEDIA = (FileRole.ARTWORK, FileRole.NFO, FileRole.SUBTITLE, FileRole.CUE)
_NAMES = ("show", "series", "artist", "author", "album", "title", "year", "platform")


@dataclass(frozen=True, slots=True)
class Preview:
    sampled: int
    recognised: int
    examples: list[tuple[str, str]]  # Path and meaning.
    skipped: list[tuple[str, str]]  # Path and reason.


def preview_of(location: Location, library_type: LibraryType) -> Preview:
    meanings = [(path, naming.interpret(library_type, path)) for path in sample_paths(location)]
    skipped = [(path, m.reason) for path, m in meanings if isinstance(m, Ignored)]
    media = [(p, m) for p, m in meanings if m.role not in (*_BESIDE_MEDIA, FileRole.IGNORED)]
    spread = sorted(media, key=lambda pair: pair[0])[:: max(len(media) // SHOWN_RECOGNISED, 1)]
    examples = [(path, in_words(meaning)) for path, meaning in spread[:SHOWN_RECOGNISED]]
    return Preview(len(meanings), len(meanings) - len(skipped), examples, skipped[:SHOWN_SKIPPED])


def in_words(meaning: Meaning) -> str:
    shape = naming.as_json(meaning)
    parts = [str(shape[name]) for name in _NAMES if name in shape]
    if "episodes" in shape:
        parts.append(f"S{shape['season']} E{', '.join(map(str, shape['episodes']))}")
    return f"{noun_of(shape['type']).capitalize()}: {' · '.join(parts)}"
