"""The stages of a scan, in order, and the update of the search index that follows."""

from datetime import timedelta

from ister.catalog.kinds import LibraryType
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
]
