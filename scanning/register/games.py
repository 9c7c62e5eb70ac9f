"""Games. Discs and tracks join the game of the list or sheet that names them."""

import posixpath
from collections import defaultdict

import msgspec

from ister.catalog.identity import normalize, sort_key, title_key
from ister.catalog.kinds import ItemKind
from ister.catalog.models import GameTree
from ister.db import bulk
from ister.media.facts import Description, GameMarker
from ister.storage.names import legible, parent_of
from scanning.naming.meanings import Game
from scanning.register.plan import Cover, KnownFile, Plan

GameFile = KnownFile[Game]


def plan_games(plan: Plan, files: list[GameFile]) -> None:
    """Plan games. A marker counts only once its tree was found."""
    ids = [file.id for file in files]
    tree_covers = dict(bulk.select(GameTree.objects.all(), "marker", ids, "marker", "cover_path"))
    referrers = _referrers(files)
    games = defaultdict(list)
    for file in files:
        if file.meaning.root is None or file.id in tree_covers:
            head = referrers.get(file.id, file)
            games[_key(referrers.get(head.id, head))].append(file)
    for key, members in games.items():
        entry = min(members, key=lambda file: _entry_order(file, file.id in referrers))
        named, marker = entry.meaning, entry.facts.game or GameMarker()
        details = {"platform": named.platform, "form": named.form, "entry": entry.path}
        details |= {k: v for k, v in msgspec.structs.asdict(marker).items() if v and k != "title"}
        name = (marker.title if marker.steam_app_id else None) or named.title
        steam = {"steam": marker.steam_app_id}
        game = plan.item(
            ItemKind.GAME, key, name, file=entry, ids=steam, year=named.year, details=details
        )
        plan.describe(game, entry, Description(title=marker.title))
        if cover := tree_covers.get(entry.id):
            plan.covers.append(Cover(game, entry.id, cover))
        for file in members:
            plan.link(game, file, part=file.meaning.disc or 0)


def _key(file: GameFile) -> tuple[str, str, int | None]:
    named = file.meaning
    if file.facts.game and file.facts.game.steam_app_id:
        return named.platform, file.facts.game.steam_app_id, None
    return named.platform, title_key(named.title), named.year


def _entry_order(file: GameFile, is_referred_to: bool) -> tuple[bool, bool, bool, int, str]:
    named = file.meaning
    plain = not file.facts.references
    return is_referred_to, plain, named.companion, named.disc or 0, sort_key(file.path)


def _referrers(files: list[GameFile]) -> dict[int, GameFile]:
    by_path = {normalize(legible(file.path)): file for file in files}
    referrers: dict[int, GameFile] = {}
    for file in files:
        for reference in file.facts.references:
            path = posixpath.normpath(posixpath.join(parent_of(legible(file.path)), reference))
            if (target := by_path.get(normalize(path))) and target is not file:
                referrers.setdefault(target.id, file)
    return referrers
