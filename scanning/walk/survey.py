"""Looks through the folders of a local disk on every core, where most need no further thought."""

from collections.abc import Callable, Iterator

from django.db.models import Q

from ister.catalog.models import Folder
from ister.jobs.decoders import Out, Outcome, scan_process_count
from ister.jobs.run import Run
from ister.storage.base import StorageSpec, TreeSize
from scanning.walk import compare
from scanning.walk.listings import Place, digest_of_folder, size_of_folder

# Below these, this process is done sooner than others could start.
MIN_FOLDERS_TO_SHARE = 500
MIN_FILES_TO_SHARE = 2000
_LISTING_TIMEOUT_S = 120
_MAX_FOLDERS_AT_ONCE = 250


def changed_folders(run: Run, spec: StorageSpec) -> list[str]:
    """Return the known folders whose listing changed. Whatever is new lies in or below them."""
    there = Q(missing=False) | Q(hidden=True)
    known = Folder.objects.filter(there, directory=run.directory, is_playlist=False)
    rows = known.values_list("path", "signature", "error")
    signatures = {"": ""} | {path: "" if error else signature for path, signature, error in rows}
    changed = [path for path, signature in signatures.items() if not signature]
    places = [(spec, path) for path, signature in signatures.items() if signature]
    share = len(places) >= MIN_FOLDERS_TO_SHARE
    for (_, path), listed, _ in _look_at(run, digest_of_folder, places, share=share):
        if listed is None or compare.signature(listed[0]) != signatures[path]:
            changed.append(path)
        else:
            run.advance(listed[1])
    return changed


def size_of_tree(run: Run, spec: StorageSpec, top: str) -> TreeSize:
    total, level = TreeSize(0, 0, 0), [top]
    while level:
        share = total.file_count >= MIN_FILES_TO_SHARE
        count = len(level) if share else 1
        places, level = [(spec, path) for path in level[:count]], level[count:]
        for _, listed, error in _look_at(run, size_of_folder, places, share=share):
            if listed is None:
                raise error if isinstance(error, OSError) else OSError(str(error))
            total = total.plus(listed[0])
            level += listed[1]
    return total


def _look_at(
    run: Run, function: Callable[[Place], Out], places: list[Place], *, share: bool
) -> Iterator[Outcome[Place, Out]]:
    if share:
        processes = scan_process_count()
        yield from run.decode(
            function,
            places,
            timeout_s=_LISTING_TIMEOUT_S,
            processes=processes,
            batch_size=min(_MAX_FOLDERS_AT_ONCE, 1 + len(places) // (16 * processes)),
            batches_ahead=2,
        )
        return
    for place in places:
        run.check()
        try:
            yield Outcome(place, function(place), None)
        except OSError as error:
            yield Outcome(place, None, error)
