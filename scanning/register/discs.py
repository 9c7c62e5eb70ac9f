"""Which videos of a DVD or Blu-ray folder are its feature or its episodes, and in what order."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db.models import Q

from ister.catalog.kinds import FileRole, FileState
from ister.catalog.models import File, Folder
from ister.catalog.models.files import decode_facts
from ister.db import bulk
from ister.storage.names import legible
from scanning.naming.discs import DISC_EXTENSIONS, disc_file
from scanning.register.plan import KnownFile

# What such a file is depends on the others of its disc, so they are planned again together.
MAY_BE_ON_DISC = Q.create([("path__iendswith", f".{each}") for each in DISC_EXTENSIONS], Q.OR)
UNUSED = "disc-extra"
UNUSED_REASON = (
    "A logo, menu or bonus on a disc, whose longer titles are used. To keep it as an extra, "
    "copy it to an Extras folder beside the disc."
)
# The clock of a long VOB may start over, so large differences in size count first.
_TELLING_BYTES = 256 << 20
_MIN_EPISODE_SHARE = 0.4  # Of the longest title. A pilot can be twice as long as an episode.
_NUMBERS_PER_DISC = 100


class Piece(NamedTuple):
    file_id: int
    size: int
    duration_ms: int


Title = list[Piece]


@dataclass(slots=True, eq=False)
class Disc:
    root: str
    number: int | None
    titles: dict[str, Title] = field(default_factory=dict)  # In the disc's order.
    playlists: list[tuple[str, ...]] = field(default_factory=list)
    earlier: list["Disc"] = field(default_factory=list)  # Those of its group folder.

    def feature(self) -> Title:
        """Return the longest title, or the clips of the longest playlist that is no loop."""
        joined = [
            [piece for clip in clips for piece in self.titles[clip]]
            for clips in self.playlists
            if len(set(clips)) == len(clips) and self.titles.keys() >= set(clips)
        ]
        return max([*self.titles.values(), *joined], key=_weight)

    def episodes(self, count: int = 0) -> dict[str, Title]:
        """Return the titles that are long enough for episodes; at most the `count` longest."""
        least_ms = _MIN_EPISODE_SHARE * max(map(length_ms, self.titles.values()))
        longest = sorted(self.titles, key=lambda name: -length_ms(self.titles[name]))
        kept = longest[: count or None]
        return {n: t for n, t in self.titles.items() if n in kept and length_ms(t) >= least_ms}

    def first_part(self) -> int:
        """Return the part that a film goes on with. An earlier disc may be out of sight."""
        if self.earlier:
            return 1 + sum(len(disc.feature()) for disc in self.earlier)
        return 1 + _NUMBERS_PER_DISC * max((self.number or 1) - 1, 0)

    def first_episode(self) -> int:
        return 1 + sum(len(disc.episodes()) for disc in self.earlier)


def length_ms(title: Title) -> int:
    return sum(piece.duration_ms for piece in title)


def _weight(title: Title) -> tuple[int, int]:
    return sum(piece.size for piece in title) // _TELLING_BYTES, length_ms(title)


def discs_of(files: list[KnownFile[Any]]) -> dict[int, Disc]:
    """Return, by file id, the whole disc of each file that is on one. All are of one directory."""
    groups = {file.group_folder for file in files if disc_file(file.path)}
    if not groups:
        return {}
    folders = Folder.objects.filter(directory=files[0].directory_id)
    group_of = dict(bulk.select(folders, "group_folder", groups, "pk", "group_folder"))
    roles = (FileRole.MOVIE, FileRole.EPISODE, FileRole.CUE)
    present = File.objects.filter(state=FileState.OK, role__in=roles)
    columns = ("path", "folder_id", "facts_json", "pk", "size", "duration_ms")
    rows = sorted(bulk.select(present, "folder", group_of, *columns), key=lambda r: r[0].lower())
    by_root: dict[str, Disc] = {}
    by_group, playlists, found = defaultdict(list), defaultdict(list), {}
    for path, folder_id, facts_json, pk, size, duration_ms in rows:
        if place := disc_file(legible(path)):
            if (disc := by_root.get(place.root)) is None:
                disc = by_root[place.root] = Disc(place.root, place.number)
                by_group[group_of[folder_id]].append(disc)
            disc.titles.setdefault(place.title, []).append(Piece(pk, size, duration_ms or 0))
            found[pk] = disc
        elif clips := decode_facts(facts_json).references:
            playlists["/".join(legible(path).split("/")[:-3])].append(clips)
    for discs in by_group.values():
        in_set = sorted((d for d in discs if d.number), key=lambda disc: disc.number or 0)
        for disc in discs:
            disc.playlists = playlists[disc.root]
            disc.earlier = in_set[: in_set.index(disc)] if disc.number else []
    return found
