"""The podcast library, and the directory in which each node keeps its downloads."""

from itertools import count

from ister.catalog.identity import sort_key
from ister.catalog.kinds import LibraryType
from ister.catalog.models import Directory, Folder, Item, Library
from ister.catalog.nodes import this_node
from ister.datafolder import subfolder
from ister.storage.names import from_disk

LIBRARY_NAME = "Podcasts"
DOWNLOADS_FOLDER = "podcasts"


def podcast_library() -> Library:
    """Make it, or bring it back if it was removed."""
    library = Library.with_removed.filter(type=LibraryType.PODCAST).order_by("pk").first()
    if library is None:
        taken = set(Library.with_removed.exclude(type=LibraryType.PODCAST).values_list("name"))
        names = (LIBRARY_NAME if n == 1 else f"{LIBRARY_NAME} {n}" for n in count(1))
        name = next(name for name in names if (name,) not in taken)
        library, _ = Library.with_removed.get_or_create(name=name, type=LibraryType.PODCAST)
    if library.removed:
        library.removed = False
        library.save(update_fields=["removed"])
    return library


def downloads_directory(library_id: int) -> Directory:
    node = this_node()
    location = from_disk(str(subfolder(DOWNLOADS_FOLDER)))
    directory, _ = Directory.objects.update_or_create(
        library_id=library_id,
        node=node,
        defaults={"location": location},
        create_defaults={"location": location, "name": f"{node.name}:{DOWNLOADS_FOLDER}"},
    )
    return directory


def folder_of(podcast: Item, directory: Directory) -> Folder:
    """On disk it is named by the podcast's id, which no feed can change."""
    root, _ = Folder.objects.get_or_create(directory=directory, path="")
    named = {"parent": root, "name": podcast.title, "sort_name": sort_key(podcast.title)}
    folder, _ = Folder.objects.update_or_create(
        directory=directory, path=str(podcast.pk), defaults=named
    )
    return folder
