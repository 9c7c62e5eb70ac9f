"""Who sees what belongs to no library itself: people, pictures, descriptions and lines."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from ister.accounts.models import User
from ister.accounts.visibility import parse_id, visible_files, visible_libraries
from ister.catalog.kinds import FileRole, FileState, ItemKind
from ister.catalog.models import Credit, File, Image, Item, Line, Metadata
from ister.catalog.pictures import shown_images
from ister.errors import NotFoundError


def visible_people(user: User, library_id: int | None = None) -> QuerySet[Item]:
    """Return the people of the user's libraries, or of one of them.

    Someone without a library belongs to each in which a visible work credits them.
    """
    libraries = visible_libraries(user)
    if library_id is not None:
        libraries = libraries.filter(pk=library_id)
    credits = Credit.objects.filter(item__visible=True, item__library__in=libraries)
    works = Item.objects.filter(visible=True, library__in=libraries)
    credited = Exists(credits.filter(person=OuterRef("pk"))) | Exists(
        works.filter(person=OuterRef("pk"))
    )
    seen = Q(visible=True, library__in=libraries) | Q(credited, library=None)
    return Item.objects.filter(seen, kind=ItemKind.PERSON)


def visible_image(user: User, image_id: object) -> Image:
    # Pages ask for hundreds, and building the queries of the lists would be most of the cost.
    related = Image.objects.select_related("item", "directory", "file__directory")
    for image in related.filter(pk=parse_id(image_id), dismissed=False):
        item, file = image.item, image.file
        libraries = set(visible_libraries(user).values_list("pk", flat=True))
        if file and (file.state != FileState.OK or file.directory.library_id not in libraries):
            break
        if item.library_id is None and visible_people(user).filter(pk=item.pk).exists():
            return image
        if item.visible and item.library_id in libraries:
            return image
    raise NotFoundError("No such image.")


def images_of_visible_items(user: User) -> QuerySet[Image]:
    """Return pictures, the best first. The caller narrows them to items that the user sees."""
    return shown_images().filter(_from_no_hidden_file(user))


def metadata_of_visible_items(user: User) -> QuerySet[Metadata]:
    """Return descriptions, the best first. The caller narrows them to items that the user sees."""
    return Metadata.objects.filter(_from_no_hidden_file(user)).order_by("origin", "pk")


def files_in_folders(user: User) -> QuerySet[File]:
    """Return the files that a folder shows. A playlist shows as a folder of its own."""
    return visible_files(user).exclude(role__in=(FileRole.PLAYLIST, FileRole.IGNORED))


def visible_lines(user: User) -> QuerySet[Line]:
    libraries = visible_libraries(user)
    listed = Line.objects.filter(folder__missing=False, folder__directory__library__in=libraries)
    return listed.filter(_from_no_hidden_file(user))


def _from_no_hidden_file(user: User) -> Q:
    """A playlist, or someone without a library, can draw on the files of several."""
    libraries = visible_libraries(user)
    return Q(file=None) | Q(file__state=FileState.OK, file__directory__library__in=libraries)
