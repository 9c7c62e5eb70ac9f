"""The `read` stage: decoders on every core read, while this process writes what they found."""

import time
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import django
from django.db import transaction
from django.db.models import Q, QuerySet

from ister import __version__
from ister.catalog.changes import changing
from ister.catalog.kinds import FileState, LibraryType
from ister.catalog.models import Directory, File, Folder, SharedValue, Stream
from ister.catalog.models.files import FIRST_REVISION, READ_VERSION
from ister.catalog.nodes import this_node
from ister.catalog.sources import storage_of
from ister.db import bulk
from ister.db.checkpoints import start_checkpoint
from ister.db.schema import keep_statistics_in_step
from ister.jobs.decoders import DecoderCrashError, HeadStart, Outcome, Work, scan_process_count
from ister.jobs.run import Run
from ister.logs import one_line
from ister.media.facts import MissingToolError, UnreadableError
from ister.storage.base import Storage, StorageKind, StorageSpec, describe
from scanning import readers
from scanning.read_task import STREAM_COLUMNS, Reading, ReadTask, prefetch, read_file
from scanning.register.groups import register_next
from scanning.scans import request_scan
from scanning.walk.compare import LISTING_FAILURES, ListedFile
from scanning.walk.missing import left_since_walk

FILE_TIMEOUT_S = 120
MIN_COMMIT_FILES = 400
COMMIT_FILES = 3000
MAX_FILES_AHEAD = 20_000
COMMIT_EVERY_S = 3
_AT_HAND_S = 0.05  # Results that come within this time were waiting for the writer.
_DECODER_BATCH = 100
_OK = FileState.OK.value
_NOT_TO_READ = (FileState.MISSING.value, FileState.SKIPPED.value)
Result = Outcome[ReadTask, Reading]


def read(run: Run) -> bool:
    if run.directory.error:
        return False
    if run.cursor is None:
        _retry_after_upgrade(run.directory)
        run.advance(0, total=_unread(run.directory).count())
    if not run.total:
        return False
    storage = storage_of(run.directory)
    head_start = HeadStart(storage.spec)
    supply = _Supply(run, storage.spec, head_start.inputs)
    share = 1 + run.total // 20  # A few files are spread thinly, and need few processes.
    outcomes = run.decode(
        read_file,
        supply,
        announce=prefetch,
        timeout_s=FILE_TIMEOUT_S,
        processes=min(scan_process_count(), share),
        threads=storage.parallel_reads,
        batch_size=max(min(_DECODER_BATCH, share), 4 * (storage.parallel_reads - 1)),
        batches_ahead=COMMIT_FILES // _DECODER_BATCH if storage.parallel_reads == 1 else 2,
        head_start=head_start,
    )
    for results in _batches(chain(outcomes, supply.with_nothing_to_read)):
        keep_statistics_in_step()
        still_there = [result for result in results if not _has_left(storage, result)]
        folder_ids = _commit(run, still_there)
        run.advance(len(results))
        if len(still_there) < len(results):
            request_scan(run.directory)  # Only a walk can tell a deletion from an absent disk.
            outcomes.close()
            return False
        if folder_ids:  # Fills the catalog early, while the decoders keep reading.
            register_next(run, last_folder_id=max(folder_ids))
    if supply.exhausted and run.total >= MIN_COMMIT_FILES:
        start_checkpoint()
    run.cursor = supply.last_id
    return not supply.exhausted


def read_ahead(run: Run, added: Iterable[tuple[int, ListedFile]]) -> None:
    """Have a core that would wait for the walk start on the files that it has just added."""
    storage = storage_of(run.directory)
    if run.in_foreground and storage.parallel_reads == 1 and _is_worth_opening(run.directory):
        head_start = HeadStart(storage.spec)
        tasks = (
            ReadTask(storage.spec, file.path, file.size, file.role, pk, FIRST_REVISION)
            for pk, file in added
            if file.state == _OK and readers.needs_reading(file.role, file.path)
        )
        room = MAX_FILES_AHEAD - head_start.input_count
        work = Work(read_file, prefetch, FILE_TIMEOUT_S)
        head_start.add(work, bulk.chunked(islice(tasks, room), _DECODER_BATCH))


def _has_left(storage: Storage, result: Result) -> bool:
    return isinstance(result.error, OSError) and left_since_walk(storage, result.input.path)


class _Supply:
    """The unread files in order, but for those that are begun, until time is up."""

    def __init__(self, run: Run, spec: StorageSpec, begun: list[ReadTask]) -> None:
        self._run = run
        self._spec = spec
        self._begun_ids = {task.file_id for task in begun}
        self.last_id: int = run.cursor or 0
        self.exhausted = False
        self.with_nothing_to_read: list[Result] = []

    def __iter__(self) -> Iterator[ReadTask]:
        directory = self._run.directory
        unread = _unread(directory).exclude(pk__among=self._begun_ids).order_by("pk")
        files = unread.values_list("path", "size", "role", "pk", "revision")
        worth_opening = _is_worth_opening(directory)
        unlisted = directory.folders.filter(is_playlist=False, missing=False).exclude(error="")
        unavailable = tuple(f"{path}/" for path in unlisted.values_list("path", flat=True))
        while page := list(files.filter(pk__gt=self.last_id)[:COMMIT_FILES]):
            for row in page:
                task = ReadTask(self._spec, *row)
                self.last_id = task.file_id
                if task.path.startswith(unavailable):
                    continue
                if worth_opening and readers.needs_reading(task.role, task.path):
                    yield task
                else:
                    self.with_nothing_to_read.append(Outcome(task, Reading(), None))
                if self._run.out_of_time:
                    return
        self.exhausted = True


def _unread(directory: Directory) -> QuerySet[File]:
    retried = Q(state=FileState.FAILED) & ~Q(cause__in=LISTING_FAILURES)
    files = File.objects.filter(directory=directory, read_version__lt=READ_VERSION)
    return files.filter(Q(state=FileState.OK) | retried)


def _is_worth_opening(directory: Directory) -> bool:
    """Say whether to read its files. A URL may never end, and a browsed FTP site needs no tags."""
    browsed = directory.kind == StorageKind.FTP and directory.library_type == LibraryType.FOLDER
    return not browsed and directory.kind != StorageKind.WEB


def _batches(results: Iterable[Result]) -> Iterator[list[Result]]:
    """Yield large batches, which cost less, or smaller ones rather than leave the writer idle."""
    batch: list[Result] = []
    started = time.monotonic()
    for result in results:
        batch.append(result)
        patience_s = COMMIT_EVERY_S if len(batch) < MIN_COMMIT_FILES else _AT_HAND_S
        if len(batch) >= COMMIT_FILES or time.monotonic() - started > patience_s:
            yield batch
            batch, started = [], time.monotonic()
    if batch:
        yield batch


def _commit(run: Run, results: list[Result]) -> set[int]:
    """Return the folders in which something changed."""
    by_id = {result.input.file_id: result for result in results}
    columns = ("revision", "path", "role", "folder_id", "facts_json", "duration_ms")
    with run.commit(), changing(run.directory.library_id) as change:
        files, streams, read_before = [], [], []
        folder_ids: set[int] = set()
        for pk, revision, path, role, folder_id, facts_json, duration_ms, *old in bulk.select(
            File.objects.all(), "pk", by_id, "pk", *columns, "state", "reason"
        ):
            task, reading, error = by_id[pk]
            version, state, cause, reason = _verdict(reading, error)
            overtaken = (revision, path, role) != (task.revision, task.path, task.role)
            if overtaken or old[0] in _NOT_TO_READ or (not version and old == [state, reason]):
                continue
            # After an outage, what is known of these bytes still holds, and so does their analysis.
            reading = reading or (Reading() if version else Reading(facts_json, duration_ms))
            verdict = (version, state, cause, reason)
            files.append((reading.facts_json, reading.duration_ms, *verdict, False, pk))
            streams += [(pk, *stream) for stream in reading.streams]
            folder_ids.add(folder_id)
            if facts_json is not None and version:
                read_before.append(pk)
        if not files:
            return folder_ids
        change.files.update(row[-1] for row in files)
        found = ("facts_json", "duration_ms", "read_version", "state", "cause", "reason")
        bulk.update(File, (*found, "registered"), files)
        stream_columns = ("file_id", *STREAM_COLUMNS)
        embedded = Stream.objects.filter(sidecar=None)
        stored = bulk.select(embedded, "file", read_before, *stream_columns, "pk")
        bulk.reconcile(Stream, stream_columns, stored, streams, key_length=2)
        bulk.update(Folder, ("needs_register",), [(True, pk) for pk in folder_ids])
    return folder_ids


def _verdict(reading: Reading | None, error: Exception | None) -> tuple[int, str, str, str]:
    """Return version stamp, state, cause and reason. Only bad content is stamped as done."""
    if reading is not None:
        cause = "repaired" if reading.warning else ""
        return READ_VERSION, _OK, cause, reading.warning or ""
    failed = FileState.FAILED.value
    if isinstance(error, OSError):
        reason = f"The file cannot be read ({describe(error)}). Check its permissions and its disk."
        return 0, failed, "unreadable", one_line(reason)
    if isinstance(error, MissingToolError):
        return 0, failed, "missing-tool", one_line(str(error))
    if isinstance(error, UnreadableError):
        cause = "crash" if isinstance(error, DecoderCrashError) else "damaged"
        return READ_VERSION, failed, cause, one_line(str(error))
    reason = f"Ister's reader failed ({type(error).__name__}: {error}). Run `ister doctor`."
    return 0, failed, "reader-fault", one_line(reason)


_BLAMED_ON_CONTENT = ("damaged", "crash")


def _retry_after_upgrade(directory: Directory) -> None:
    """Have failed files read again, as a faulty library raises what bad content does."""
    name, software = f"readers/{this_node().pk}/{directory.pk}", _software()
    if not SharedValue.objects.filter(name=name, value=software).exists():
        with transaction.atomic():
            blamed = directory.files.filter(cause__gt="", cause__in=_BLAMED_ON_CONTENT)
            blamed.update(read_version=0)
            SharedValue.objects.update_or_create(name=name, defaults={"value": software})


def _software() -> str:
    """Return a text that any upgrade changes. Asking the packages for their versions is slow."""
    return f"{__version__} {Path(django.__file__).parents[1].stat().st_mtime_ns}"
