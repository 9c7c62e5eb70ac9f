"""One turn of the `segments` stage: claim the next season that is due, search it, record it."""

import logging
import operator
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from django.db import IntegrityError, transaction
from django.db.models import Q

from ister.catalog.changes import changing
from ister.jobs import todo
from ister.jobs.run import Run
from ister.jobs.stage import RetryLater
from scanning.analysis.segments import batches, records
from scanning.analysis.segments.batches import Batch
from scanning.analysis.segments.decoder_calls import SeasonCall, SoloCall
from scanning.analysis.segments.marks import Findings
from scanning.analysis.transient_errors import end_pass, is_transient, note_transient_error
from scanning.models import SeasonClaim

logger = logging.getLogger(__name__)
HOLD_RETRY_S = 60
CLAIM_RETRY_S = 0.5
# Beyond the time box, this long without an answer is a hang.
HANG_S = 600


def search_next_season(run: Run) -> bool:
    """Return True while more remains."""
    due = batches.due_links(run.directory)
    if run.cursor is None:
        run.cursor = {"season": 0, "unreadable": []}
        run.advance(-run.done, total=due.values("file").distinct().count())
        if not run.total:
            return False
    while True:
        waiting = due.filter(item__parent__gte=run.cursor["season"])
        waiting = waiting.exclude(file__in=run.cursor["unreadable"]).order_by("item__parent")
        season_id = waiting.values_list("item__parent", flat=True).first()
        if season_id is None:
            return end_pass(run)
        if todo.is_held(run.directory.pk):
            raise RetryLater(HOLD_RETRY_S, "Waiting for an upload to finish.")
        if season_id != run.cursor["season"]:
            run.cursor |= {"season": season_id, "unreadable": []}
        with _claim(run, season_id) as claimed:
            if claimed:
                _work_on(run, batches.load(season_id, run.directory, run.cursor["unreadable"]))
            else:
                time.sleep(CLAIM_RETRY_S)
        if run.out_of_time:
            return True


@contextmanager
def _claim(run: Run, season_id: int) -> Iterator[bool]:
    SeasonClaim.objects.filter(Q(job=run.job) | ~Q(job__in=todo.running_jobs())).delete()
    try:
        with transaction.atomic():
            SeasonClaim.objects.create(season_id=season_id, job=run.job)
        claimed = True
    except IntegrityError:
        claimed = False
    try:
        yield claimed
    finally:
        SeasonClaim.objects.filter(job=run.job).delete()


def _work_on(run: Run, batch: Batch) -> None:
    findings = _search(run, batch) if batch.needs_search else Findings(finished=True)
    for file_id, error in findings.transient_errors.items():
        run.cursor["unreadable"].append(file_id)
        if file_id in batch.due_ids:
            note_transient_error(run, batch.rows[file_id].path, error)
    with run.commit(), changing(run.directory.library_id) as change:
        records.save(batch, findings, change)
    run.advance(len(batch.due_ids) if findings.finished else 0)


def _search(run: Run, batch: Batch) -> Findings:
    call = SeasonCall(batch.files, batch.season_size, run.chunk_s)
    findings, error = _ask(run, call)
    if findings is None:
        logger.warning("The search of season %d broke off: %r", batch.season_id, error)
    return findings or _search_file_by_file(run, batch, call)


def _ask(run: Run, call: SeasonCall) -> tuple[Findings | None, Exception | None]:
    [(_, findings, error)] = run.decode(operator.call, [call], timeout_s=call.budget_s + HANG_S)
    if isinstance(error, OSError):
        raise error
    return findings, error


def _search_file_by_file(run: Run, batch: Batch, call: SeasonCall) -> Findings:
    """Decode each file alone, and then search what that gave without decoding anything."""
    heard: dict[int, bytes] = {}
    solos = [SoloCall(file) for file in call.files if file.fresh]
    for solo, data, error in run.decode(operator.call, solos, timeout_s=HANG_S):
        if data is not None:
            heard[solo.file.id] = data
        elif is_transient(error):
            return Findings(transient_errors={solo.file.id: error})
        else:
            logger.warning("No segments for %s: %s", batch.rows[solo.file.id].path, error)
    files = tuple(
        replace(file, source=None, fingerprint=heard.get(file.id, file.fingerprint))
        for file in call.files
    )
    findings, error = _ask(run, replace(call, files=files))
    if findings is None:  # No media was decoded, so none is to blame.
        assert error is not None
        return Findings(transient_errors=dict.fromkeys(batch.due_ids, error))
    return replace(findings, fingerprints=heard | findings.fingerprints)
