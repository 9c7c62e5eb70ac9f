"""The `tidy` stage: what can only be decided once a whole scan is in."""

from itertools import chain

from django.db.models import Q, Sum

from ister.catalog import orphans, stand_ins
from ister.catalog.changes import changing
from ister.catalog.kinds import LibraryType
from ister.catalog.models import Library
from ister.catalog.nodes import reachable_directories, running_nodes
from ister.db.schema import refresh_statistics
from ister.jobs.run import Run
from ister.jobs.todo import pending_jobs
from scanning.models import Upkeep
from scanning.register.collaborations import settle_collaborations
from scanning.register.namesakes import settle_namesakes
from scanning.walk import copies, missing, replacements

_EARLIER_STAGES = ("walk", "read", "game_trees", "register")


def tidy(run: Run) -> bool:
    directory = run.directory
    library = directory.library
    assert library is not None
    refresh_statistics()
    with run.commit(), changing(library.pk) as change:
        missing.forget_long_missing(change, directory)
    upkeep, revision = Upkeep.objects.filter(directory=directory), _catalog_revision()
    has_news = not upkeep.filter(tidied_revision=revision).exists()
    if has_news:
        stand_ins.end_loans()
        for _ in chain(
            orphans.pass_to_successors(), copies.pair_missing_files(), copies.pair_former_files()
        ):
            run.check()
        if library.type == LibraryType.MUSIC:
            for _ in replacements.pair_replaced_tracks(directory):
                run.check()
        orphans.rehome_playlists()
    # A file that left one directory may be about to turn up in another. Its tidy comes later.
    if _is_being_scanned(library):
        return False
    if library.type == LibraryType.MUSIC:
        with run.commit(), changing(library.pk) as change:
            settle_collaborations(change, library.pk)
            if has_news:
                settle_namesakes(change, library.pk)
        if has_news:
            stand_ins.lend(stand_ins.same_recordings(library.pk))
    for _ in orphans.delete_abandoned_items(library.pk):
        run.check()
    upkeep.update(tidied_revision=revision)
    return False


def _catalog_revision() -> int:
    """Return a number that grows with every change in any library."""
    return int(Library.with_removed.aggregate(total=Sum("revision"))["total"])


def _is_being_scanned(library: Library) -> bool:
    """Say whether a scan is under way. One that keeps failing, or whose node is away, is not."""
    nodes = running_nodes()
    attended = Q(directory__in=reachable_directories()) | Q(directory__node__in=nodes)
    attended |= Q(directory__attached_nodes__in=nodes)
    jobs = pending_jobs().filter(directory__library=library, stage__in=_EARLIER_STAGES)
    return jobs.filter(attended, attempts=0).exists()
