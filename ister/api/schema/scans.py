"""Starting scans."""

from graphene import ID, Boolean

from ister.accounts.visibility import parse_id
from ister.api.engine.context import Context
from ister.api.engine.declare import mutation, required
from ister.catalog.kinds import DirectoryPurpose
from ister.catalog.models import Directory
from ister.errors import NotFoundError
from scanning.scans import request_scan


@mutation(required(Boolean), admin=True, library_id=ID())
def scan_libraries(context: Context, library_id: str | None = None) -> bool:
    """Scan one library, or all of them. It answers at once, before the scan has run."""
    chosen = list(context.libraries) if library_id is None else [parse_id(library_id)]
    if not context.libraries.keys() >= set(chosen):
        raise NotFoundError("No such library.")
    for directory in Directory.objects.filter(library__in=chosen, purpose=DirectoryPurpose.LIBRARY):
        request_scan(directory)
    return True
