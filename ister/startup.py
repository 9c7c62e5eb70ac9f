"""What every command does first."""

from django.db import DEFAULT_DB_ALIAS, connections, transaction

from ister import config
from ister.catalog.kinds import DirectoryPurpose
from ister.catalog.libraries import add_directory
from ister.catalog.locations import parse_location
from ister.catalog.shared_values import adopt_cluster_key
from ister.catalog.stores import own_directory
from ister.cluster.membership import join
from ister.datafolder import locked, mark_in_use
from ister.db.schema import locked_for_other_nodes, migrate_if_needed
from ister.errors import IsterError


def prepare() -> None:
    """Migrate, then make the rows that the configuration describes."""
    config.refuse_unknown_keys()
    mark_in_use()
    with locked("connect"):  # Of two that switch a new SQLite file to WAL, one fails at once.
        connections[DEFAULT_DB_ALIAS].ensure_connection()
    migrate_if_needed()
    adopt_cluster_key()
    own_directory.cache_clear()
    with locked("startup"), locked_for_other_nodes(connections[DEFAULT_DB_ALIAS]):
        join()
        own_directory(DirectoryPurpose.CACHE)
        own_directory(DirectoryPurpose.KEPT)
        if libraries := config.read(config.CoreConfig).libraries:
            try:
                _add_declared(libraries)
            except IsterError as error:
                raise IsterError(f"In {config.config_path()}: {error}") from error


@transaction.atomic
def _add_declared(libraries: tuple[config.LibraryConfig, ...]) -> None:
    for library in libraries:
        if not library.directories:
            raise IsterError(f'The library {library.name} needs directories = ["/a/folder"].')
        for declared in library.directories:
            entry = config.DirectoryConfig(declared) if isinstance(declared, str) else declared
            if "://" not in entry.location and not entry.location.startswith(("/", "~")):
                raise IsterError(f"The directory {entry.location!r} must be an absolute path.")
            add_directory(
                library.name,
                # A disk that is offline must not keep the other libraries from starting.
                parse_location(entry.location, must_exist=False),
                library.type.lower(),
                dlna=library.dlna,
                follow_symlinks=entry.follow_symlinks,
                connection=entry.connection,
                name=entry.name,
            )
