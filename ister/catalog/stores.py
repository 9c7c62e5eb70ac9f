"""Where this node puts files of its own.

Paths of derived files hold the file's id and revision, so nothing ever needs invalidating.
"""

from functools import cache

from ister.catalog.kinds import DirectoryPurpose
from ister.catalog.models import Directory
from ister.catalog.nodes import this_node
from ister.catalog.sources import storage_of
from ister.datafolder import subfolder
from ister.storage.names import from_disk


@cache
def own_directory(purpose: DirectoryPurpose) -> Directory:
    node = this_node()
    location = from_disk(str(subfolder(purpose)))
    directory, _ = Directory.objects.get_or_create(
        node=node,
        purpose=purpose,
        defaults={"name": f"{node.name}:{purpose}", "location": location},
    )
    if directory.location != location:  # The data folder was moved.
        directory.location = location
        directory.save(update_fields=["location"])
    return directory


def store(path: str, data: bytes, purpose: DirectoryPurpose = DirectoryPurpose.CACHE) -> Directory:
    """Write a file, and return the directory that its row should name beside `path`."""
    directory = own_directory(purpose)
    storage_of(directory).write(path, data)
    return directory


def derived_path(family: str, file_id: int, revision: int, suffix: str) -> str:
    return f"{family}/{file_id // 1000}/{file_id}-{revision}{suffix}"
