"""The stages of a scan, in order."""

from ister.catalog.kinds import LibraryType
from ister.catalog.models import Directory
from ister.jobs.stage import Lane, Stage
from scanning.game_trees import size_game_trees
from scanning.read import read
from scanning.register.groups import register
from scanning.sidecars.attaching import attach_sidecars
from scanning.tidy import tidy
from scanning.walk.walker import walk


def _holds_games(directory: Directory) -> bool:
    return directory.library is not None and directory.library.type == LibraryType.GAME


STAGES = [
    Stage("walk", walk, Lane.SCAN),
    Stage("read", read, Lane.SCAN, after="walk"),
    Stage("game_trees", size_game_trees, Lane.SCAN, after="read", applies=_holds_games),
    Stage("register", register, Lane.SCAN, after="game_trees"),
    Stage("sidecars", attach_sidecars, Lane.SCAN, after="register"),
    Stage("tidy", tidy, Lane.SCAN, after="sidecars"),
]
