"""The stages of a scan, in order, and the upkeep of the search index and the statistics."""

from datetime import timedelta

from ister.catalog.kinds import LibraryType
from ister.db.schema import refresh_all_statistics
from ister.jobs.run import Run
from ister.jobs.stage import Lane, Scope, Stage
from scanning.game_trees import size_game_trees
from scanning.read import read
from scanning.register.groups import register
from scanning.sidecars.attaching import attach_sidecars
from scanning.tidy import tidy
from scanning.walk.walker import walk


def _index_for_search(run: Run) -> bool:
    from ister.catalog.search.index import index_pending  # Its patterns are slow to compile.

    return index_pending()


def _refresh_statistics(run: Run) -> bool:
    refresh_all_statistics()
    return False


STAGES = [
    Stage("walk", walk, Lane.SCAN),
    Stage("read", read, Lane.SCAN, after="walk"),
    Stage("game_trees", size_game_trees, Lane.SCAN, after="read", types=[LibraryType.GAME]),
    Stage("register", register, Lane.SCAN, after="game_trees"),
    Stage("sidecars", attach_sidecars, Lane.SCAN, after="register"),
    Stage("tidy", tidy, Lane.SCAN, after="sidecars"),
    Stage(
        "search",
        _index_for_search,
        Lane.ANALYSIS,  # A search catches up by itself, so a quick scan need not wait for this.
        Scope.CLUSTER,
        after="tidy",
        every=timedelta(minutes=10),
    ),
    Stage("statistics", _refresh_statistics, Lane.UPKEEP, Scope.CLUSTER, every=timedelta(hours=1)),
]
