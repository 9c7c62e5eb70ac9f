"""The `sidecars` stage."""

from dataclasses import dataclass, field
from typing import Any

from ister.catalog.changes import Change, changing
from ister.catalog.kinds import FileRole, FileState, Origin
from ister.catalog.models import Directory, File, Folder, Image, ItemFile, Stream
from ister.catalog.models.files import decode_facts
from ister.db import bulk
from ister.jobs.run import Run
from ister.media.facts import Facts
from ister.media.formats import extension_of
from scanning import naming
from scanning.naming.meanings import Artwork, Extra, Ignored, Meaning, Nfo, TrackFile
from scanning.register.side_files import rank_of
from scanning.sidecars import tracks
from scanning.sidecars.descriptions import Said, write_said
from scanning.sidecars.loading import SIDECAR_ROLES, load_groups
from scanning.sidecars.matching import FolderGroup

GROUPS_AT_ONCE = 600
UNATTACHED = "unattached"
_UNATTACHED_REASON = "Nothing in its folder matches it. Give it the name of the file it belongs to."
_HALF_REASON = "DVD subtitles need an .idx and a .sub file of one name. Add the missing one."
_IMAGE_COLUMNS = ("item_id", "file_id", "type", "rank")
_EXTRA_COLUMNS = ("item_id", "file_id", "duration_ms")


@dataclass(slots=True)
class _Attachments:
    tracks: tracks.Tracks
    images: list[tuple[Any, ...]] = field(default_factory=list)
    extras: list[tuple[Any, ...]] = field(default_factory=list)
    descriptions: list[Said] = field(default_factory=list)

    def attach(
        self, group: FolderGroup, pk: int, path: str, meaning: Meaning, facts: Facts
    ) -> bool:
        """Return whether the sidecar found its place."""
        match meaning:
            case TrackFile():
                videos, track = group.videos_of(path, meaning)
                for video in videos:
                    self.tracks.add(video.id, pk, track, facts)
                return bool(videos)
            case Artwork():
                works = group.pictured_by(path, meaning)
                self.images += [(w.id, pk, meaning.image_type.value, meaning.rank) for w in works]
                return bool(works)
            case Nfo():
                pairs = group.described_by(path, meaning, facts.descriptions)
                self.descriptions += [
                    Said(work.id, rank_of(facts), pk, said) for work, said in pairs
                ]
                return bool(pairs) or not facts.descriptions
            case Extra():
                owners = group.owner_of_extras()
                self.extras += [(owner.id, pk, facts.duration_ms) for owner in owners]
                return bool(owners)
        return True


def attach_sidecars(run: Run) -> bool:
    flagged = Folder.objects.filter(directory=run.directory, needs_sidecars=True)
    while not run.out_of_time:
        if not flagged.exists():
            return False
        with run.commit(), changing(run.directory.library_id) as change:
            groups = dict(flagged.order_by("pk").values_list("pk", "group_folder")[:GROUPS_AT_ONCE])
            _attach_in(change, run.directory, set(groups.values()))
            bulk.update(Folder, ("needs_sidecars",), [(False, pk) for pk in groups])
    return True


def _attach_in(change: Change, directory: Directory, group_paths: set[str]) -> None:
    library_type = directory.library_type
    folders = Folder.objects.filter(directory=directory)
    group_of = dict(bulk.select(folders, "group_folder", group_paths, "pk", "group_folder"))
    columns = ("path", "pk", "folder_id", "state", "cause", "reason", "facts_json")
    rows = sorted(
        bulk.select(File.objects.filter(role__in=SIDECAR_ROLES), "folder", group_of, *columns)
    )
    if not rows:
        return
    with_sidecars = {group_of[row[2]] for row in rows}
    relevant = {pk: group for pk, group in group_of.items() if group in with_sidecars}
    groups = load_groups(directory, relevant)
    present = [row for row in rows if row[3] == FileState.OK]
    found, notes = _Attachments(tracks.Tracks(row[0] for row in present)), []
    skipped = []
    for path, pk, folder_id, _, cause, reason, facts_json in present:
        meaning, facts = naming.interpret(library_type, path), decode_facts(facts_json)
        if isinstance(meaning, Ignored) and extension_of(path) == "txt":
            if not facts.format:
                skipped.append(
                    (
                        FileRole.IGNORED.value,
                        FileState.SKIPPED.value,
                        meaning.cause,
                        meaning.reason,
                        pk,
                    )
                )
                continue
            meaning = naming.interpret(library_type, f"{path[:-3]}srt")
        if found.tracks.lacks_other_half(path, facts):
            problem = _HALF_REASON
        else:
            placed = found.attach(groups[group_of[folder_id]], pk, path, meaning, facts)
            problem = "" if placed else _UNATTACHED_REASON
        if cause in ("", UNATTACHED) and reason != problem:
            notes.append((problem and UNATTACHED, problem, pk))
    bulk.update(File, ("cause", "reason"), notes)
    bulk.update(File, ("role", "state", "cause", "reason"), skipped)
    _write(change, found, rows)


def _write(change: Change, found: _Attachments, rows: list[tuple[Any, ...]]) -> None:
    file_ids = [row[1] for row in rows]
    present_ids = [row[1] for row in rows if row[3] == FileState.OK]
    stored = bulk.select(Stream.objects.all(), "sidecar", file_ids, *tracks.COLUMNS, "pk")
    change.files.update(file_ids, (row[0] for row in (*stored, *found.tracks.rows)))
    bulk.reconcile(Stream, tracks.COLUMNS, stored, found.tracks.rows, key_length=3)
    # A missing picture's row is hidden and stays, as an admin may have selected it.
    artwork = Image.objects.filter(origin=Origin.SIDECAR)
    stored = bulk.select(artwork, "file", present_ids, *_IMAGE_COLUMNS, "pk")
    change.items.update(row[0] for row in (*stored, *found.images))
    origin = Origin.SIDECAR.value
    bulk.reconcile(Image, _IMAGE_COLUMNS, stored, found.images, key_length=3, origin=origin)
    extras = ItemFile.objects.filter(is_extra=True)
    stored = bulk.select(extras, "file", file_ids, *_EXTRA_COLUMNS, "pk")
    change.items.update(row[0] for row in (*stored, *found.extras))
    bulk.reconcile(ItemFile, _EXTRA_COLUMNS, stored, found.extras, key_length=2, is_extra=True)
    write_said(change, file_ids, found.descriptions)
