"""Episodes whose names have no number, and whose NFO files may have one."""

from collections.abc import Collection
from typing import Any

from msgspec.structs import replace

from ister.catalog.identity import stem_key
from ister.catalog.kinds import FileRole, FileState, ItemKind, LibraryType
from ister.catalog.models import File
from ister.catalog.models.files import decode_facts
from ister.db import bulk
from ister.media.facts import Description
from ister.storage.names import join, legible, parent_of
from scanning import naming
from scanning.naming.meanings import Episode, Ignored
from scanning.naming.text import spaced
from scanning.register.plan import KnownFile


def numbered_by_nfos(files: list[KnownFile[Any]]) -> list[KnownFile[Any]]:
    """Return the episodes. A file that no NFO numbers goes back to being what its name says."""
    waiting = {file.id: file for file in files if not isinstance(file.meaning, Episode)}
    if not waiting:
        return files
    said = {
        file_id: decode_facts(facts_json).descriptions
        for file_id, facts_json in _namesakes(waiting, FileRole.NFO, "facts_json")
    }
    found = {pk: _episode(file.path, said.get(pk, ())) for pk, file in waiting.items()}
    verdicts = [(*_verdict(waiting[pk].meaning), pk) for pk in found if found[pk] is None]
    bulk.update(File, ("role", "state", "cause", "reason"), verdicts)
    return [f._replace(meaning=meant) for f in files if (meant := found.get(f.id, f.meaning))]


def episodes_of(nfo_ids: Collection[int]) -> set[int]:
    """Return the episodes' files that these NFOs are named after."""
    return {file_id for _, file_id in _namesakes(nfo_ids, FileRole.EPISODE, "pk")}


def _namesakes(file_ids: Collection[int], role: FileRole, column: str) -> list[tuple[int, Any]]:
    """Pair each file with `column` of the files of a role that differ from it only in extension."""
    own = bulk.select(File.objects.all(), "pk", file_ids, "pk", "folder", "path")
    ids = {(folder_id, stem_key(path)): pk for pk, folder_id, path in own}
    others = File.objects.filter(role=role, state=FileState.OK)
    rows = bulk.select(others, "folder", {place[0] for place in ids}, "folder", "path", column)
    return [(pk, value) for at, path, value in rows if (pk := ids.get((at, stem_key(path))))]


def _episode(path: str, described: tuple[Description, ...]) -> Episode | None:
    stated = [said for said in described if said.subject == ItemKind.EPISODE]
    numbers = tuple(sorted({said.episode for said in stated if said.episode is not None}))
    if not numbers:
        return None
    # The folders say which show it is, and which season unless the NFO does.
    folder, stem = parent_of(legible(path)), legible(path).rpartition("/")[2].rpartition(".")[0]
    named = naming.interpret(LibraryType.SHOW, join(folder, "Episode 1.mkv"))
    if not isinstance(named, Episode):
        return None
    season = named.season if stated[0].season is None else stated[0].season
    return replace(named, season=season, episodes=numbers, title=spaced(stem) or None)


def _verdict(meaning: Any) -> tuple[str, str, str, str]:
    if isinstance(meaning, Ignored):
        return meaning.role.value, FileState.SKIPPED.value, meaning.cause, meaning.reason
    return meaning.role.value, FileState.OK.value, "", ""
