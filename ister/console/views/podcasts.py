"""Finding podcasts, and subscribing to them."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister.accounts.models import User
from ister.accounts.visibility import scope_of
from ister.catalog.kinds import ItemKind
from ister.catalog.queries.items import get_item
from ister.console.cards import cards_of
from ister.console.pages import asked_page, data_of, done, errors_on, page, show
from ister.errors import IsterError
from ister.net import urls
from ister.playback.podcast_downloads import request_download
from metadata.models import Feed
from metadata.podcasts import subscriptions
from metadata.podcasts.directory import search_directory

_SUBSCRIBED = "Subscribed. The newest episodes are on their way."


class FeedForm(forms.Form):
    url = forms.CharField(label="Or give a feed’s address")


@page("GET", "POST")
def podcasts(request: HttpRequest, user: User) -> HttpResponse:
    form = FeedForm(data_of(request))
    if form.is_valid():
        typed = form.cleaned_data["url"]
        with errors_on(form, "url"):
            podcast = subscriptions.subscribe(typed)
            return done(request, _SUBSCRIBED, "item", podcast.pk)
        form.data = {"url": urls.redact(typed) if "://" in typed else typed}
    term, listings, error = request.GET.get("q", "").strip(), (), ""
    try:
        listings = search_directory(term) if term else ()  # type: ignore[assignment]
    except IsterError as refusal:
        error = str(refusal)
    # The subquery changes no result, but keeps SQLite from starting with all the items.
    feeds = Feed.objects.filter(item__in=Feed.objects.values("item"), item__visible=True)
    in_order = feeds.select_related("item").order_by("-active", "item__sort_name", "pk")
    found = asked_page(request, in_order)
    cards = cards_of(scope_of(user), [feed.item for feed in found.content])
    subscribed = list(zip(found.content, cards, strict=True))
    return show(
        request,
        "podcasts",
        form=form,
        term=term,
        listings=listings,
        error=error,
        page=found,
        subscribed=subscribed,
    )


@page("POST")
def unsubscribe(request: HttpRequest, user: User, item_id: str) -> HttpResponse:
    podcast = get_item(scope_of(user), item_id, ItemKind.PODCAST)
    subscriptions.unsubscribe(podcast.pk)
    return done(request, f"Unsubscribed from {podcast}. What was played is remembered.", "podcasts")


@page("POST")
def resubscribe(request: HttpRequest, user: User, item_id: str) -> HttpResponse:
    podcast = get_item(scope_of(user), item_id, ItemKind.PODCAST)
    subscriptions.subscribe(Feed.objects.get(item=podcast).url)
    return done(request, _SUBSCRIBED, "item", podcast.pk)


@page("POST")
def remove(request: HttpRequest, user: User, item_id: str) -> HttpResponse:
    podcast = get_item(scope_of(user), item_id, ItemKind.PODCAST)
    subscriptions.remove(podcast.pk)
    return done(request, f"Removed {podcast}. What was played is remembered.", "podcasts")


@page("POST")
def refresh(request: HttpRequest, user: User) -> HttpResponse:
    subscriptions.request_refresh()
    return done(request, "The feeds are being read.", "podcasts")


@page("POST", admin=False)
def fetch_episode(request: HttpRequest, user: User, item_id: str) -> HttpResponse:
    episode = get_item(scope_of(user), item_id, ItemKind.PODCAST_EPISODE)
    request_download(episode.pk)
    return done(request, f"{episode} is being fetched.")


urlpatterns = [
    path("podcasts", podcasts, name="podcasts"),
    path("podcasts/refresh", refresh, name="refresh-feeds"),
    path("items/<item_id>/unsubscribe", unsubscribe, name="unsubscribe"),
    path("items/<item_id>/subscribe", resubscribe, name="resubscribe"),
    path("items/<item_id>/remove", remove, name="remove-podcast"),
    path("items/<item_id>/fetch", fetch_episode, name="fetch-episode"),
]
