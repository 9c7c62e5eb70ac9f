"""The loop that the per-file stages share: find what is due, decode it, record it."""

import logging
import operator
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, ClassVar, Generic, TypeVar

from django.db.models import Model, QuerySet

from ister.catalog.changes import changing
from ister.catalog.kinds import FileState
from ister.catalog.models import Directory, File, Image
from ister.catalog.sources import spec_of
from ister.db import bulk
from ister.jobs.decoders import core_count
from ister.jobs.run import Run
from ister.storage.source import Source
from scanning.analysis.transient_errors import end_pass, is_transient, note_transient_error

logger = logging.getLogger(__name__)
PAGE_SIZE = 2000
# Each commit empties the caches that clients browse through, so results are gathered.
COMMIT_EVERY_S = 5

Row = TypeVar("Row", bound=Model)


class Sweep(ABC, Generic[Row]):
    """One kind of work on one kind of row. An instance lives for one chunk."""

    stamp: ClassVar[str]  # The column that holds the version which last finished the row.
    version: ClassVar[int]  # Raise it to have every row done again.
    # A result is dropped if one of these changed while it was being made.
    content_columns: ClassVar[tuple[str, ...]] = ("revision",)
    library_column: ClassVar[str] = "directory__library"
    batch_size: ClassVar[int] = 1

    def __init__(self, directory: Directory | None, *, in_foreground: bool = False) -> None:
        self.directory = directory
        self.in_foreground = in_foreground
        self._spec_of = lru_cache(spec_of)

    @abstractmethod
    def rows(self) -> QuerySet[Row]:
        """Return all that this work applies to, done or not."""

    @abstractmethod
    def call(self, row: Row) -> Callable[[], Any]:
        """Return what a decoder process is to call."""

    @abstractmethod
    def record(self, results: list[tuple[Row, Any]]) -> None:
        """Write to the database. The result of bad content is None."""

    def begin_pass(self) -> None:
        """Settle whatever needs no decoding."""

    def begin_page(self, rows: list[Row]) -> None:
        """Fetch in one go what the decoder calls for these rows need."""

    def keep(self, row: Row, result: Any) -> Any:
        """Write files, outside the transaction, and return what `record` needs."""
        return result

    def timeout_s(self, rows: list[Row]) -> float:
        return 600

    def due(self) -> QuerySet[Row]:
        return self.rows().filter(**{f"{self.stamp}__lt": self.version})

    def present_files(self) -> QuerySet[File]:
        files = File.objects.filter(directory=self.directory, state=FileState.OK)
        return files.defer("facts_json")

    def source(self, path: str, size: int | None, directory: Directory | None = None) -> Source:
        return Source(self._spec_of(directory or self.directory), path, size)


def work_through(run: Run, *kinds: type[Sweep[Any]]) -> bool:
    """Do one chunk of these sweeps, in order, and return True while more remains."""
    sweeps = [kind(run.job.directory, in_foreground=run.in_foreground) for kind in kinds]
    if run.cursor is None:
        for sweep in sweeps:
            sweep.begin_pass()
        due_counts = [sweep.due().count() for sweep in sweeps]
        run.advance(-run.done, total=sum(due_counts))
        # Asking again what is due would read all of the directory's rows again.
        first = next((number for number, count in enumerate(due_counts) if count), len(sweeps))
        run.cursor = {"sweep": first, "after": 0}
    for number in range(run.cursor["sweep"], len(sweeps)):
        if _work_page(run, sweeps[number]):
            return True
        run.cursor |= {"sweep": number + 1, "after": 0}
    return end_pass(run)


def _work_page(run: Run, sweep: Sweep[Row]) -> bool:
    due = sweep.due().filter(pk__gt=run.cursor["after"]).order_by("pk")
    # Read before the rows, so that a change in between can only drop a result.
    contents = {row[0]: row for row in due.values_list("pk", *sweep.content_columns)[:PAGE_SIZE]}
    if not contents:
        return False
    page = [row for row in due.filter(pk__lte=max(contents)) if row.pk in contents]
    sweep.begin_page(page)
    unanswered: deque[Row] = deque()
    rows_by_call: dict[int, Any] = {}

    def calls() -> Iterator[Callable[[], Any]]:
        for row in page:
            call = sweep.call(row)
            rows_by_call[id(call)] = row
            unanswered.append(row)
            yield call
            if run.out_of_time:
                return

    results: list[tuple[Row, Any]] = []
    answered: set[int] = set()
    committed_at = time.monotonic()
    for call, value, error in run.decode(
        operator.call,
        calls(),
        timeout_s=sweep.timeout_s(page),
        processes=core_count() if run.in_foreground else 1,
        batch_size=sweep.batch_size,
    ):
        row = rows_by_call.pop(id(call))
        path = row.path or row.file.path
        if error is None:
            results.append((row, sweep.keep(row, value)))
        elif is_transient(error):
            note_transient_error(run, path, error)
        else:
            logger.warning("No %s for %s: %s", run.job.stage, path, error)
            results.append((row, None))
        # Answers come in any order, and the cursor may pass only what is answered.
        answered.add(row.pk)
        while unanswered and unanswered[0].pk in answered:
            run.cursor["after"] = unanswered.popleft().pk
        run.advance()
        if time.monotonic() - committed_at >= COMMIT_EVERY_S:
            _commit(run, sweep, results, contents)
            results, committed_at = [], time.monotonic()
    _commit(run, sweep, results, contents)
    return len(contents) == PAGE_SIZE or len(answered) < len(page)


def _commit(
    run: Run, sweep: Sweep[Row], results: list[tuple[Row, Any]], contents: dict[int, Any]
) -> None:
    model = sweep.rows().model
    rows = model._base_manager.filter(pk__among=[row.pk for row, _ in results])
    with run.commit(), changing(*set(rows.values_list(sweep.library_column, flat=True))) as change:
        current = set(rows.values_list("pk", *sweep.content_columns))
        results = [(row, result) for row, result in results if contents[row.pk] in current]
        sweep.record(results)
        for row, _ in results:
            if isinstance(row, Image):
                change.items.add(row.item_id)
            else:
                change.files.add(row.pk)
        bulk.update(model, [sweep.stamp], [(sweep.version, row.pk) for row, _ in results])
