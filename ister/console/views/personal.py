"""What each user marks for themselves: watched, favourites and ratings."""

from dataclasses import replace

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister.accounts.models import User
from ister.accounts.visibility import scope_of
from ister.catalog.kinds import ItemKind
from ister.catalog.queries.items import parse_id
from ister.console import contents, words
from ister.console.cards import cards_of
from ister.console.pages import asked_page, done, page, show
from ister.playback import continue_watching, favourites, history
from ister.playback.ratings import rated_items, ratings_of, set_rating
from ister.plurals import plural


@page("POST", admin=False)
def mark(request: HttpRequest, user: User, item_id: str) -> HttpResponse:
    """Change one thing. The page that one returns to shows it, so most need no notice."""
    item, sent, notice = contents.find_item(scope_of(user), item_id), request.POST, ""
    if "watched" in sent:
        history.set_watched(user, item.pk, watched=sent["watched"] == "on")
    elif "favourite" in sent:
        favourites.set_favourite(user, item.pk, favourite=sent["favourite"] == "on")
    elif "rating" in sent:
        rating = parse_id(sent["rating"]) if sent["rating"] else None
        set_rating(user, ItemKind(item.kind), item.pk, rating)
    elif "dismiss" in sent:
        continue_watching.set_hidden(user, ItemKind(item.kind), item.pk, hidden=True)
        notice = f"{item} is off Continue until you play on. Your place is kept."
    return done(request, notice)


@page(admin=False)
def favourites_page(request: HttpRequest, user: User) -> HttpResponse:
    scope = scope_of(user)
    everything = favourites.favourites_of(user, scope)
    counts = dict(everything.order_by().values_list("kind").annotate(Count("pk")))
    kinds = {kind: _label(kind) for kind in ItemKind if kind in counts}
    kind = next((each for each in kinds if each == request.GET.get("kind")), None)
    found = asked_page(request, favourites.favourites_of(user, scope, kind))
    track_ids = [item.pk for item in found.content] if kind == ItemKind.TRACK else []
    return show(
        request,
        "favourites",
        kinds=kinds,
        kind=kind,
        page=found,
        cards=cards_of(scope, found.content, user),
        track_ids=",".join(map(str, track_ids)),
    )


@page(admin=False)
def ratings_page(request: HttpRequest, user: User) -> HttpResponse:
    scope = scope_of(user)
    found = asked_page(request, rated_items(user, scope))
    ratings = ratings_of(user, [item.pk for item in found.content])
    cards = [
        replace(card, caption=f"{ratings.get(card.item.pk)} of 10")
        for card in cards_of(scope, found.content, user)
    ]
    return show(request, "ratings", page=found, cards=cards)


def _label(kind: str) -> str:
    noun = "podcast episode" if kind == ItemKind.PODCAST_EPISODE else words.noun_of(kind)
    return plural(noun).capitalize()


urlpatterns = [
    path("items/<item_id>/mark", mark, name="mark"),
    path("favourites", favourites_page, name="favourites"),
    path("ratings", ratings_page, name="ratings"),
]
