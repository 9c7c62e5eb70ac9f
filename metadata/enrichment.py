"""One pass over some items: ask each provider about those that are due, and fetch the pictures.

Nothing is queued for it. An item is due if its Match row is absent, forced, or past its time, or
was made for another name, so a pass that is cut short loses nothing.
"""

import time
from dataclasses import dataclass

import msgspec
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from ister.catalog.kinds import ItemKind, LibraryType
from ister.catalog.models import Credit, Image, Item, Library
from ister.catalog.people import delete_unused_people
from ister.catalog.queries.people import items_and_makers
from ister.errors import IsterError
from ister.jobs import todo
from ister.jobs.run import Run
from ister.jobs.stage import RetryLater
from metadata import downloads, lookup, writing
from metadata.book_series import group_books
from metadata.config import is_offline
from metadata.models import Match, MatchState, WantedImage
from metadata.providers import PROVIDERS
from metadata.providers.base import Provider
from metadata.scopes import BACKFILL, FOLLOW_UP, ItemScope, scope_of
from metadata.subjects import PLACEHOLDERS, load_subjects
from metadata.web import OutageError, Troubles, Web

PAGE_SIZE = 200
YIELD_S = 3
MIN_PAUSE_S = 30
_STEPS = [(provider, kind) for provider in PROVIDERS for kind in provider.schemes]


class Place(msgspec.Struct):
    """The job's cursor."""

    step: int = 0
    last_item: int = 0
    last_picture: int = 0
    failures: dict[str, str] = {}  # The last of each provider, and of the pictures.
    troubles: Troubles = msgspec.field(default_factory=Troubles)


def enrich(run: Run) -> bool:
    reach = scope_of(run.job)
    if _overlaps_running_job(run, reach):
        if not run.in_foreground:
            raise RetryLater(YIELD_S)
        time.sleep(0.2)
        return True
    place = msgspec.convert(run.cursor or {}, Place)
    work = _Pass(run, reach, place, Web(place.troubles, run.check))
    if run.cursor is None:
        work.begin()
    if is_offline():
        return False
    while place.step < len(_STEPS):
        if not work.do_step():
            run.cursor = msgspec.to_builtins(place)
            return True
        place.step, place.last_item = place.step + 1, 0
    work.end()
    return False


def _overlaps_running_job(run: Run, reach: ItemScope) -> bool:
    """Say whether an older job covers the same items, so that this one should wait."""
    older = todo.running_jobs().filter(stage__in=(FOLLOW_UP, BACKFILL), pk__lt=run.job.pk)
    return any(reach.overlaps(scope_of(job)) for job in older.select_related("directory"))


@dataclass(slots=True)
class _Pass:
    run: Run
    reach: ItemScope
    place: Place
    web: Web

    def begin(self) -> None:
        self._group_books()
        if self.reach.is_requested and not is_offline():
            images = Image.objects.filter(self._pictured())
            lost = downloads.lost_pictures(images, self.web.settings)
            with self.run.commit():
                downloads.want(lost, again=True)

    def do_step(self) -> bool:
        """Return False if time ran out first."""
        make, kind = _STEPS[self.place.step]
        provider = make(self.web)
        if provider.is_usable() and not self._ask_about(provider, kind):
            return False
        due = WantedImage.objects.filter(self._pictured(), due_at__lte=timezone.now())
        queue = due.select_related("item").order_by("pk")
        while page := list(queue.filter(pk__gt=self.place.last_picture)[:PAGE_SIZE]):
            for wanted in page:
                if failure := downloads.download(self.run, self.web, wanted):
                    self.place.failures["pictures"] = failure
                self.place.last_picture = wanted.pk
                self.run.advance()
                if self.run.out_of_time:
                    return False
        return True

    def end(self) -> None:
        """End the pass. What failed is still due, so a retry starts a new one."""
        self._group_books()
        self.run.cursor = None
        delete_unused_people()
        troubles = self.place.troubles
        causes = dict.fromkeys([*troubles.outages.values(), *self.place.failures.values()])
        by_service = {cause.partition(": ")[0]: cause for cause in reversed(causes)}
        message = "; ".join(reversed(by_service.values()))
        if troubles.pauses_s and len(by_service) == len(troubles.pauses_s):
            raise RetryLater(max(min(troubles.pauses_s.values()), MIN_PAUSE_S), message)
        if message:
            raise IsterError(message)

    def _ask_about(self, provider: Provider, kind: str) -> bool:
        ids = self._items(provider, kind).order_by("pk").values_list("pk", flat=True)
        while page := list(ids.filter(pk__gt=self.place.last_item)[:PAGE_SIZE]):
            stored = Match.objects.filter(item__among=page, provider=provider.name)
            matches = {match.item_id: match for match in stored}
            for subject in filter(provider.covers, load_subjects(page, provider.library_types)):
                question = lookup.question_of(provider, subject)
                match = matches.get(subject.item_id)
                if not lookup.is_due(match, question):
                    continue
                try:
                    answer = lookup.ask(provider, subject, match)
                except OutageError:
                    return True
                if answer.state is MatchState.FAILED:
                    self.place.failures[provider.name] = answer.reason
                with self.run.commit():
                    writing.record(provider, subject, question, answer)
                self.place.last_item = subject.item_id
                self.run.advance()
                if self.run.out_of_time:
                    return False
            self.place.last_item = page[-1]
            if self.run.out_of_time:
                return False
        return True

    def _items(self, provider: Provider, kind: str) -> QuerySet[Item]:
        items = Item.objects.filter(kind=kind, visible=True)
        if kind == ItemKind.PERSON:
            items = items.exclude(name__in=PLACEHOLDERS)
        if self.reach.item_ids is not None:
            return items.filter(pk__among=self.reach.item_ids)
        libraries = self.reach.libraries().filter(type__in=provider.library_types)
        library_ids = [one.pk for one in libraries if FOLLOW_UP not in one.disabled_stages]
        if kind != ItemKind.PERSON:
            return items.filter(library__in=library_ids)
        if not provider.gives_cast:
            return items.filter(items_and_makers(library_ids))
        # An actor is looked up only on request, and from then on kept fresh.
        asked = Match.objects.filter(item=OuterRef("pk"), provider=provider.name)
        return items.filter(Exists(asked)) if self.reach.library_id is None else items.none()

    def _pictured(self) -> Q:
        """The items of the pass, and their cast."""
        if self.reach.item_ids is not None:
            own = Q(item__among=self.reach.item_ids)
        elif self.reach.library_id is not None:
            own = Q(item__library=self.reach.library_id)
            cast = Exists(Credit.objects.filter(own, person=OuterRef("item")))
            return items_and_makers([self.reach.library_id], "item__") | Q(cast)
        else:
            return Q()
        return own | Q(Exists(Credit.objects.filter(own, person=OuterRef("item"))))

    def _group_books(self) -> None:
        if self.reach.item_ids is None:
            books: QuerySet[Library] = self.reach.libraries().filter(type=LibraryType.BOOK)
            for library_id in books.values_list("pk", flat=True):
                with self.run.commit():
                    group_books(library_id, may_found=True)
