"""Fetching metadata again, and replaying the jobs that were given up."""

from graphene import ID, Argument, Boolean, Int

from ister.api.engine.context import Context
from ister.api.engine.declare import enum_of, mutation, query, required
from ister.catalog.kinds import ItemKind
from ister.catalog.queries.items import get_item, parse_id
from ister.errors import NotFoundError
from ister.jobs import todo
from metadata.refresh import refresh_item, refresh_library

MetadataRefreshMode = enum_of("MetadataRefreshMode", "What to fetch.", ("missing", "force"))


@query(required(Int), admin=True)
def dead_letter_count(context: Context) -> int:
    """How many jobs were given up after failing five times."""
    return todo.dead_letters().count()


@mutation(required(Int), admin=True)
def replay_dead_letters(context: Context) -> int:
    return todo.replay_dead_letters()


@mutation(
    required(Boolean),
    admin=True,
    mode=Argument(required(MetadataRefreshMode), default_value="missing"),
    library_id=ID(),
)
def refresh_metadata(
    context: Context, mode: str = "missing", library_id: str | None = None
) -> bool:
    """It answers at once. FORCE reads the files again too, and replaces only what it fetched."""
    library = context.libraries.get(parse_id(library_id))
    if library is None and library_id is not None:
        raise NotFoundError("No such library.")
    refresh_library(library, force=mode == "force")
    return True


def _declare_refresh(kind: ItemKind) -> None:
    @mutation(
        required(Boolean), named=f"refresh_{kind}", admin=True, **{f"{kind}_id": ID(required=True)}
    )
    def refresh(context: Context, **ids: str) -> bool:
        """Read its files again and fetch its metadata anew, with that of its works and parts."""
        refresh_item(get_item(context.scope, ids[f"{kind}_id"], kind))
        return True


for _kind in (
    *(ItemKind.MOVIE, ItemKind.SHOW, ItemKind.EPISODE),
    *(ItemKind.PERSON, ItemKind.ALBUM, ItemKind.TRACK),
):
    _declare_refresh(_kind)
