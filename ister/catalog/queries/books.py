"""Books that can be read, as against only heard, and their series and authors."""

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from ister.catalog.kinds import CreditType, ItemKind
from ister.catalog.models import Credit, File, Item
from ister.catalog.queries.items import get_row
from ister.catalog.queries.people import works_of
from ister.catalog.queries.scope import Scope
from ister.catalog.queries.stretches import items_in, present_links
from ister.media.formats import Medium


def readable(scope: Scope) -> QuerySet[Item]:
    documents = present_links(scope).filter(item=OuterRef("pk"), file__medium=Medium.DOCUMENT)
    return scope.items().filter(Exists(documents), kind=ItemKind.BOOK)


def series(scope: Scope) -> QuerySet[Item]:
    return scope.items().filter(kind=ItemKind.SERIES, pk__in=readable(scope).values("parent"))


def authors(scope: Scope) -> QuerySet[Item]:
    books = readable(scope)
    credits = Credit.objects.filter(item__in=books, type=CreditType.AUTHOR)
    has_written = Q(pk__in=books.values("person")) | Q(pk__in=credits.values("person"))
    return Item.objects.filter(has_written, scope.shows_person(of_visible_work=True))


def written_by(scope: Scope, person_id: int) -> QuerySet[Item]:
    """Return an author's books: series by series, and then the others by title."""
    works = works_of(scope, person_id, [CreditType.AUTHOR])
    last = [F(name).asc(nulls_last=True) for name in ("parent__sort_name", "parent", "number")]
    return readable(scope).filter(pk__in=works).order_by(*last, "sort_name", "pk")


def file_and_book(scope: Scope, file_id: object) -> tuple[File, Item | None]:
    """Return the document that a client named, and its book. In a plain folder it has none."""
    documents = scope.files().filter(medium=Medium.DOCUMENT).select_related("directory")
    file = get_row(documents, file_id, "There is no such book, comic or PDF.")
    items = items_in(scope, [file.pk])[file.pk]
    return file, next((item for item in items if item.kind == ItemKind.BOOK), None)
