"""Playlists: the lists of them, making and editing one, and adding an item to one."""

from typing import Any

from django import forms
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse

from ister.accounts.models import User
from ister.accounts.visibility import scope_of, visible_libraries
from ister.catalog.kinds import LIBRARIES
from ister.catalog.models import Playlist
from ister.catalog.queries.items import items_by_id, parse_id
from ister.catalog.queries.scope import Scope
from ister.console import contents, words
from ister.console.forms import EditForm
from ister.console.pages import asked_page_of_list, done, one_of, page, saved, show
from ister.errors import IsterError
from ister.playback import playlists
from ister.playback.saved_views import MAX_NAME_LENGTH, Definition, by_name
from ister.playback.selections import Selection
from ister.plurals import counted

MAX_SMART_ROWS = 6000


class DescriptionForm(EditForm):
    """`playlists.describe` judges the values."""

    name = forms.CharField(
        required=False,
        widget=forms.TextInput(
            {"required": True, "pattern": r".*\S.*", "maxlength": MAX_NAME_LENGTH}
        ),
    )
    comment = forms.CharField(required=False, widget=forms.Textarea({"rows": 2, "maxlength": 4000}))

    def __init__(self, data: Any, playlist: Playlist) -> None:
        initial = {"name": playlist.name, "comment": playlist.comment}
        super().__init__(data, initial=initial, auto_id=True)


@page("GET", "POST", admin=False)
def playlists_page(request: HttpRequest, user: User, library_id: str | None = None) -> HttpResponse:
    if request.method == "POST":
        playlist = _create(request, user, request.POST.get("library"))
        return done(request, "", "playlist", playlist.pk)
    rows, libraries = playlists.playlists_of(user), visible_libraries(user).order_by("name")
    context: dict[str, Any] = {}
    if library_id is not None:
        library = one_of(libraries, library_id, "library")
        rows, libraries = rows.filter(Q(home_id=library.pk)), libraries.filter(pk=library.pk)
        context = {"library": library, "lists": LIBRARIES[library.type].lists, "kind": "playlists"}
    found = asked_page_of_list(request, by_name(rows.select_related("library")))
    return show(
        request,
        "playlists",
        page=found,
        rows=_with_sizes(scope_of(user), found.content),
        homes=[library for library in libraries if playlists.kinds_in(library.type)],
        **context,
    )


@page(admin=False)
def playlist_page(request: HttpRequest, user: User, playlist_id: str) -> HttpResponse:
    playlist, scope = playlists.find_playlist(user, playlist_id), scope_of(user)
    entries: list[tuple[int | None, int]]
    if playlist.filter is None:
        entries = list(
            playlists.shown_entries(scope).filter(playlist=playlist).values_list("pk", "item")
        )
    else:
        item_ids = Selection.stored_in(playlist).ids(user, scope, MAX_SMART_ROWS)
        entries = [(None, pk) for pk in item_ids]
    found = asked_page_of_list(request, entries)
    items = items_by_id(scope, [pk for _, pk in found.content])
    parts = {part.card.item.pk: part for part in contents.part_rows(user, scope, [*items.values()])}
    return show(
        request,
        "playlist",
        playlist=playlist,
        form=DescriptionForm(None, playlist),
        play_url=reverse("play-list", query={"playlist": playlist.pk}),
        page=found,
        count=_size(playlist, found.total_elements),
        is_cut_short=playlist.filter is not None and len(entries) == MAX_SMART_ROWS,
        rows=[(entry_id, parts[pk]) for entry_id, pk in found.content if pk in parts],
    )


@page("POST", admin=False)
def edit_playlist(request: HttpRequest, user: User, playlist_id: str) -> HttpResponse:
    sent = request.POST
    if "delete" in sent:
        playlist = playlists.find_own_playlist(user, playlist_id)
        playlist.delete()
        return done(request, f"Deleted {playlist.name}.", "all-playlists")
    if "remove" in sent:
        playlists.remove_entry(user, playlist_id, sent["remove"])
    elif "up" in sent or "down" in sent:
        entry_id, step = (sent["up"], -1) if "up" in sent else (sent["down"], 1)
        playlists.shift_entry(user, playlist_id, parse_id(entry_id), step)
    else:
        form = DescriptionForm(sent, playlists.find_own_playlist(user, playlist_id))
        if not form.is_valid():
            raise IsterError("A name and a comment cannot hold a NUL character.")
        playlists.describe(user, playlist_id, **form.changes)
        return saved(request, form.has_changed(), "Saved.")
    return done(request, "")


@page("GET", "POST", admin=False)
def add_to_playlist(request: HttpRequest, user: User, item_id: str) -> HttpResponse:
    scope = scope_of(user)
    item = contents.find_item(scope, item_id)
    if not playlists.can_be_listed(item):
        raise IsterError(f"A playlist cannot hold this {words.noun_of(item.kind)}.")
    if request.method == "POST":
        with transaction.atomic():
            chosen = request.POST.get("playlist") or _create(request, user, item.library_id).pk
            playlist = playlists.add_items(user, chosen, playlists.listed_as(scope, item))
        back_to = item.parent_id if "from-parent" in request.GET else None
        return done(request, f"Added {item} to {playlist.name}.", "item", back_to or item.pk)
    rows = _with_sizes(scope, by_name(playlists.able_to_hold(user, item).select_related("library")))
    return show(request, "add_to_playlist", item=item, library=item.library, rows=rows)


def _create(request: HttpRequest, user: User, library_id: object) -> Playlist:
    definition = Definition(request.POST.get("name", ""), library_id)
    return playlists.create_playlist(user, definition, smart=False)


def _with_sizes(scope: Scope, rows: list[Playlist]) -> list[tuple[Playlist, str]]:
    sizes = playlists.sizes_of(scope, rows)
    return [
        (row, _size(row, sizes[row.pk]) if row.pk in sizes else "Filled by a filter")
        for row in rows
    ]


def _size(playlist: Playlist, count: int) -> str:
    kind, *others = playlists.kinds_in(playlist.library.type)
    return counted(count, "video" if others else words.noun_of(kind))


urlpatterns = [
    path("playlists", playlists_page, name="all-playlists"),
    path("libraries/<library_id>/playlists", playlists_page, name="playlists"),
    path("playlists/<playlist_id>", playlist_page, name="playlist"),
    path("playlists/<playlist_id>/edit", edit_playlist, name="edit-playlist"),
    path("items/<item_id>/playlists", add_to_playlist, name="add-to-playlist"),
]
