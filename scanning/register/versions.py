"""Labels for the versions of a film or episode whose names give them none, or the same."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from typing import NamedTuple

from django.db.models import Count

from ister.catalog.kinds import FileRole, FileState, LibraryType, StreamType
from ister.catalog.models import ItemFile
from ister.catalog.models.files import decode_facts
from ister.db import bulk
from ister.media.facts import Facts
from ister.media.formats import extension_of
from ister.media.hdr import DOLBY_VISION
from scanning import naming
from scanning.naming.discs import disc_file
from scanning.naming.folders import title_folder
from scanning.naming.text import WORD_END, WORD_START
from scanning.naming.versions import PART

_LIBRARY_TYPES = {FileRole.MOVIE: LibraryType.MOVIE, FileRole.EPISODE: LibraryType.SHOW}
# Films are cropped to their shape, so the width says as much as the height.
_SIZES = ((4320, 7680), (2160, 3840), (1440, 2560), (1080, 1920), (720, 1280))
_SIZE_TOLERANCE = 0.9
_DOLBY_VISION = re.compile(rf"{WORD_START}(?:dv|dovi|dolby.?vision){WORD_END}", re.IGNORECASE)
_HDR = re.compile(rf"{WORD_START}(?:hdr(?:10)?|hlg){WORD_END}", re.IGNORECASE)
_CODECS = {"h264": "H.264", "mpeg2video": "MPEG-2", "mpeg4": "MPEG-4"}


class _Link(NamedTuple):
    file__path: str
    file__directory_id: int
    file__role: FileRole
    file__facts_json: str | None
    pk: int
    part: int
    edition: str | None


def label_versions(item_ids: Collection[int]) -> None:
    """Give each version of these items a label of its own, which all its parts share."""
    links = ItemFile.objects.filter(is_extra=False)
    counted = links.values("item").annotate(count=Count("pk")).filter(count__gt=1)
    several = [row[0] for row in bulk.select(counted, "item", item_ids, "item")]
    present = links.filter(file__state=FileState.OK, file__role__in=_LIBRARY_TYPES)
    changed = []
    for rows in bulk.grouped(present, "item", several, *_Link._fields).values():
        by_name = defaultdict(list)
        for link in sorted(map(_Link._make, rows)):
            meaning = naming.interpret(_LIBRARY_TYPES[link.file__role], link.file__path)
            by_name[getattr(meaning, "edition", None)].append(link)
        for named, alike in by_name.items():
            versions = _versions(alike)
            for version, words in zip(versions, _labels(versions), strict=True):
                label = " ".join(filter(None, (named, *words))) or None
                changed += [(label, link.pk) for link in version if link.edition != label]
    bulk.update(ItemFile, ("edition",), changed)


def _versions(links: list[_Link]) -> list[list[_Link]]:
    """Sort files into versions. Parts are of one if no number repeats, or else by their names."""
    parts = [link for link in links if link.part]
    is_one_set = len({link.part for link in parts}) == len(parts)
    sets = defaultdict(list)
    for link in parts:
        sets[None if is_one_set else _without_part(link)].append(link)
    return [*([link] for link in links if not link.part), *sets.values()]


def _without_part(link: _Link) -> tuple[object, ...]:
    folder, _, name = link.file__path.rpartition("/")
    home = PART.sub("", title_folder(LibraryType.MOVIE, folder))
    is_on_disc = disc_file(link.file__path) is not None
    return link.file__directory_id, home, extension_of(name) if is_on_disc else PART.sub("", name)


def _labels(versions: list[list[_Link]]) -> list[list[str | None]]:
    """Return the fewest words that tell the versions apart; as a last resort, a number."""
    firsts = [min(version, key=lambda link: link.part) for version in versions]
    known = [(link.file__path, decode_facts(link.file__facts_json)) for link in firsts]
    labels: list[list[str | None]] = [[] for _ in versions]
    for describe in (*_DESCRIPTIONS, None):
        ties = defaultdict(list)
        for position, label in enumerate(labels):
            ties[tuple(label)].append(position)
        for tied in ties.values():
            words = [describe(*known[n]) if describe else f"#{tied.index(n) + 1}" for n in tied]
            for position, word in zip(tied, words, strict=True) if len(set(words)) > 1 else ():
                labels[position].append(word)
    return labels


def _resolution(path: str, facts: Facts) -> str | None:
    width, height = (facts.width or 0) / _SIZE_TOLERANCE, (facts.height or 0) / _SIZE_TOLERANCE
    lines = next((h for h, w in _SIZES if width >= w or height >= h), facts.height)
    return f"{lines}p" if lines else None


def _dynamic_range(path: str, facts: Facts) -> str:
    name = path.rpartition("/")[2]
    if facts.hdr == DOLBY_VISION or _DOLBY_VISION.search(name):
        return "Dolby Vision"
    return "HDR" if facts.hdr or _HDR.search(name) else "SDR"


def _codec(path: str, facts: Facts) -> str | None:
    codecs = (stream.codec for stream in facts.streams if stream.type == StreamType.VIDEO)
    return next((_CODECS.get(codec, codec.upper()) for codec in codecs), None)


_DESCRIPTIONS: tuple[Callable[[str, Facts], str | None], ...] = (
    _resolution,
    _dynamic_range,
    _codec,
    lambda path, _: extension_of(path).upper(),
)
