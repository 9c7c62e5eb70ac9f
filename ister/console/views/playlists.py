"""A music library's playlists, and the tracks of one."""

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister.accounts.models import User
from ister.accounts.visibility import scope_of, visible_libraries
from ister.catalog.identity import sort_key
from ister.catalog.kinds import LIBRARIES
from ister.catalog.queries.items import items_by_id
from ister.console import contents
from ister.console.pages import asked_page_of_list, one_of, page, show
from ister.playback.playlists import find_playlist, playlists_of, shown_entries


@page(admin=False)
def playlists_page(request: HttpRequest, user: User, library_id: str) -> HttpResponse:
    library = one_of(visible_libraries(user), library_id, "library")
    rows = playlists_of(user).filter(library=library, filter__isnull=True)
    counted = rows.annotate(size=Count("entries", filter=Q(entries__item__visible=True)))
    found = asked_page_of_list(request, sorted(counted, key=lambda p: (sort_key(p.name), p.pk)))
    tabs = {"lists": LIBRARIES[library.type].lists, "kind": "playlists"}
    return show(request, "playlists", library=library, page=found, **tabs)


@page(admin=False)
def playlist_page(request: HttpRequest, user: User, playlist_id: str) -> HttpResponse:
    playlist, scope = find_playlist(user, playlist_id), scope_of(user)
    item_ids = shown_entries(scope).filter(playlist=playlist).values_list("item", flat=True)
    found = asked_page_of_list(request, list(item_ids))
    items = items_by_id(scope, found.content)
    parts = contents.part_rows(user, scope, [items[pk] for pk in found.content if pk in items])
    return show(
        request, "playlist", playlist=playlist, library=playlist.library, page=found, parts=parts
    )


urlpatterns = [
    path("libraries/<library_id>/playlists", playlists_page, name="playlists"),
    path("playlists/<playlist_id>", playlist_page, name="playlist"),
]
