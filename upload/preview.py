"""What would become of each file of a plan."""

from dataclasses import dataclass

from ister.catalog.kinds import FileState
from ister.catalog.models import Directory, File, Folder
from ister.catalog.nodes import can_reach
from ister.db import bulk
from ister.errors import IsterError
from ister.storage.names import legible, parent_of
from upload import destinations
from upload.messages import (
    EntryStatus,
    IgnoreReason,
    Kind,
    PlannedFile,
    Preview,
    PreviewEntry,
    Recognition,
    Root,
    UploadPlan,
)
from upload.models import UploadFile
from upload.outcomes import Outcomes, suggested_type
from upload.recognition import Unwanted, levels, recognise
from upload.staging import staging_of
from upload.staging.base import Occupant
from upload.targets import BadPathError, Lister, Target, Targets, checked_base

_BUSY = "An unfinished upload has it. Resume that one, or give it up, on the Upload page."


@dataclass(frozen=True, slots=True)
class Assessment:
    preview: Preview
    to_send: dict[str, PreviewEntry]  # By path in the directory.
    skipped: list[PreviewEntry]


def preview(plan: UploadPlan) -> Preview:
    return assess(destinations.directory_with(plan.directory_id), plan).preview


@destinations.storage_errors()
def assess(directory: Directory, plan: UploadPlan) -> Assessment:
    most = destinations.limits().upload_max_files
    if not 1 <= len(plan.entries) <= most:
        raise IsterError(f"A plan needs 1 to {most:,} entries; this has {len(plan.entries):,}.")
    library_type = directory.library_type
    targets = Targets(checked_base(plan.target_parent, plan.root_name), _lister(directory))
    resolved = [_resolve(targets, file) for file in plan.entries]
    verdicts = recognise(library_type, (t.path for t in resolved if isinstance(t, Target)))
    root = destinations.shown_root(directory)
    files = File.objects.filter(directory=directory).exclude(state=FileState.MISSING)
    catalogued = {path for (path,) in bulk.select(files, "path", verdicts, "path")}
    claimed = UploadFile.objects.filter(directory=directory, claimed=True)
    claims = {path for (path,) in bulk.select(claimed, "path", verdicts, "path")}
    seen: set[str] = set()
    outcomes = Outcomes(
        directory, {p: v for p, v in verdicts.items() if isinstance(v, Recognition)}
    )

    def judge(file: PlannedFile, target: Target) -> PreviewEntry:
        path, verdict = target.path, verdicts[target.path]
        status, recognition, reason, detail = EntryStatus.RECOGNISED, None, None, None
        outcome = warning = None
        if path in seen:
            status, detail = EntryStatus.DUPLICATE, "An earlier entry has the same target."
        elif isinstance(verdict, Unwanted):
            status, (reason, detail) = EntryStatus.IGNORED, verdict
        elif plan.skip_empty and not file.size and verdict.kind is not Kind.GAME_TREE_FILE:
            status, reason = EntryStatus.IGNORED, IgnoreReason.UNSUPPORTED_FILE
            detail = "The file is empty. Copy it again."
        else:
            recognition, (outcome, warning) = verdict, outcomes.of(legible(path), verdict)
            if path in claims:
                status, detail = EntryStatus.BUSY, _BUSY
            elif target.exists or path in catalogued:
                status = EntryStatus.EXISTS
        seen.add(path)
        return PreviewEntry(
            file.relative_path,
            file.size,
            status,
            f"{root}/{path}",
            recognition,
            reason,
            detail,
            outcome,
            warning,
        )

    entries, to_send, skipped = [], {}, []
    for file, target in zip(plan.entries, resolved, strict=True):
        entry = judge(file, target) if isinstance(target, Target) else target
        entries.append(entry)
        replaces = plan.overwrite and entry.status is EntryStatus.EXISTS
        if isinstance(target, Target) and (replaces or entry.status is EntryStatus.RECOGNISED):
            to_send[target.path] = entry
        else:
            skipped.append(entry)
    tops = dict(targets.tops(has_root_name=bool((plan.root_name or "").strip())))
    roots = [
        Root(legible(top.rpartition("/")[2]), level, tops[top])
        for top, level in levels(library_type, list(tops), verdicts).items()
    ]
    size = sum(entry.size for entry in to_send.values())
    shown = Preview(
        str(directory.pk),
        library_type.name,
        roots,
        entries,
        size,
        len(to_send),
        suggested_type([file.relative_path for file in plan.entries]),
    )
    return Assessment(shown, to_send, skipped)


def _resolve(targets: Targets, file: PlannedFile) -> Target | PreviewEntry:
    try:
        return targets.resolve(file.relative_path)
    except BadPathError as error:
        return PreviewEntry(file.relative_path, file.size, EntryStatus.INVALID, detail=str(error))


def _lister(directory: Directory) -> Lister:
    """Return what lists folders: the storage, or the catalog if another node writes there."""
    if destinations.can_hold_uploads(directory) and can_reach(directory):
        return staging_of(directory).list_folder
    children: dict[str, dict[str, Occupant]] = {}
    folders = Folder.objects.filter(directory=directory, missing=False, is_playlist=False)
    for path in folders.exclude(path="").values_list("path", flat=True):
        children.setdefault(parent_of(path), {})[path.rpartition("/")[2]] = Occupant.FOLDER
    return lambda folder: children.get(folder, {})
