"""What the pages share: who may open one, its headers, and how errors and notices show."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from hashlib import blake2b
from pathlib import Path
from typing import Any, Self, TypeVar

from django.db.models import Model, QuerySet
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed, HttpResponseRedirect
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import get_script_prefix, reverse
from django.utils.http import url_has_allowed_host_and_scheme

from ister.accounts.authentication import session_user
from ister.accounts.login import redirect_to_login
from ister.catalog.queries.items import get_row, parse_id
from ister.catalog.queries.paging import Page, PageRequest, page_of
from ister.console import first_run
from ister.console.resending import NOTICE_KEY, once
from ister.errors import ForbiddenError, IsterError
from ister.media.facts import UnreadableError
from ister.net.assets import Assets
from ister.storage.base import describe

ASSETS = Assets(Path(__file__).parent / "static")
# One policy for all pages, since they open in one document. Scripts are only ever our own files.
# Streams are blobs. The video controls and books bring inline styles, and each chapter a base URL.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline' blob:; "
    "font-src 'self' blob: data:; img-src 'self' blob: data:; connect-src 'self' blob:; "
    "media-src 'self' blob: data:; worker-src 'self' blob:; "
    "manifest-src 'self'; form-action 'self'; base-uri 'self'; frame-ancestors 'none'"
)
UNCHANGED = "Nothing was changed."
_HEADINGS = {404: "Not found", 403: "Not allowed", 503: "Not available"}

View = Callable[..., HttpResponse]
Row = TypeVar("Row", bound=Model)
Element = TypeVar("Element")
PAGE_SIZE = 60


def open_page(*methods: str) -> Callable[[View], View]:
    """Make a view a page that needs no login; without `methods`, for GET."""
    allowed = {*methods, "HEAD"} if "GET" in methods else set(methods or ("GET", "HEAD"))

    def decorate(view: View) -> View:
        @wraps(view)
        def answer(request: HttpRequest, **path: Any) -> HttpResponse:
            if request.method not in allowed:
                return HttpResponseNotAllowed(sorted(allowed))
            try:
                response = view(request, **path)
            except (IsterError, UnreadableError, OSError) as error:
                response = _error_page(request, error)
            response.headers.setdefault("Content-Security-Policy", POLICY)
            response.headers.setdefault("Cache-Control", "private, no-cache")
            return response

        return answer

    return decorate


def page(*methods: str, admin: bool = True) -> Callable[[View], View]:
    """Make `view(request, user, **path)` a page for admins, or else for all who are signed in."""

    def decorate(view: View) -> View:
        @open_page(*methods)
        @wraps(view)
        def answer(request: HttpRequest, **path: Any) -> HttpResponse:
            user = session_user(request)
            if user is None:
                return _ask_to_sign_in(request)
            if admin and not user.is_admin:
                raise ForbiddenError("This page is for admins. Ask one to do it for you.")
            return once(request, user.pk, lambda: view(request, user, **path))

        return answer

    return decorate


def show(request: HttpRequest, template: str, /, **context: Any) -> HttpResponse:
    return render(request, f"console/{template}.html", context)


@dataclass(frozen=True, slots=True)
class LivePart:
    """A part of a page that the page keeps asking for."""

    html: str

    @classmethod
    def of(cls, request: HttpRequest, template: str, /, **context: Any) -> Self:
        return cls(render_to_string(f"console/parts/{template}.html", context, request))

    @property
    def digest(self) -> str:
        return blake2b(self.html.encode(), digest_size=8).hexdigest()


def show_changes(request: HttpRequest, part: LivePart) -> HttpResponse:
    """Answer a poll. A part that looks as it did is not sent, so focus and selection stay."""
    if request.headers.get("X-Seen") == part.digest:
        return HttpResponse(status=204)
    return HttpResponse(part.html, headers={"X-Seen": part.digest})


def done(request: HttpRequest, notice: str, route: str | None = None, *ids: object) -> HttpResponse:
    """Go on to a route, or else back to the form's page, and say there what happened."""
    request.session[NOTICE_KEY] = {"level": "ok", "text": notice}
    back = request.headers.get("Referer", "")
    if route or not url_has_allowed_host_and_scheme(back, {request.get_host()}):
        back = reverse(route or "home", args=ids)
    return HttpResponseRedirect(back)


def warn(request: HttpRequest, notice: str, route: str | None = None, *ids: object) -> HttpResponse:
    """Like `done`, for what was done but does not have its whole effect."""
    response = done(request, notice, route, *ids)
    request.session[NOTICE_KEY] = {"level": "warning", "text": notice}
    return response


def saved(
    request: HttpRequest, has_changed: bool, notice: str, route: str | None = None, *ids: object
) -> HttpResponse:
    """Like `done`, for a form that edits: it says `notice` only if something changed."""
    return done(request, notice if has_changed else UNCHANGED, route, *ids)


def data_of(request: HttpRequest) -> Any:
    """Return what binds a form: None unless one was sent."""
    return request.POST if request.method == "POST" else None


@contextmanager
def errors_on(form: BaseForm, field: str | None = None) -> Iterator[None]:
    """Show a service's refusal in the form, which keeps what was typed."""
    try:
        yield
    except IsterError as error:
        form.add_error(field, str(error))


def one_of(rows: QuerySet[Row], row_id: object, noun: str) -> Row:
    return get_row(rows, row_id, f"There is no such {noun}. It may have been removed.")


def asked_page_of_list(request: HttpRequest, whole: list[Element]) -> Page[Element]:
    number = min(parse_id(request.GET.get("page")) - 1, (len(whole) - 1) // PAGE_SIZE)
    return Page.of(whole, PageRequest.clamped(number, PAGE_SIZE))


def asked_page(
    request: HttpRequest,
    rows: QuerySet[Row],
    version: Hashable = None,
    size: int = PAGE_SIZE,
    *,
    searches: bool = False,
) -> Page[Row]:
    """Return the page that `?page=` names, from 1; past the end, the last one."""
    number = parse_id(request.GET.get("page")) - 1
    found = page_of(rows, PageRequest.clamped(number, size), version, searches=searches)
    if found.number >= found.total_pages > 0:
        return page_of(rows, PageRequest(found.total_pages - 1, size), version, searches=searches)
    return found


def address(path: str) -> str:
    """Return the address of a route of the API, below the server's path prefix."""
    return get_script_prefix() + path


def _ask_to_sign_in(request: HttpRequest) -> HttpResponse:
    if first_run.is_pending():
        return render(request, "console/setup_waiting.html", status=403)
    if "HX-Request" in request.headers:
        return HttpResponse(status=204, headers={"HX-Refresh": "true"})
    if request.method == "POST":  # Its address may be no page to come back to.
        return HttpResponseRedirect(reverse("login"))
    return redirect_to_login(request)


def _error_page(request: HttpRequest, error: Exception) -> HttpResponse:
    status, message = error.http_status if isinstance(error, IsterError) else 400, str(error)
    if isinstance(error, OSError):
        status, message = 503, f"It cannot be read or written now: {describe(error)}."
    context = {"heading": _HEADINGS.get(status, "That did not work"), "message": message}
    return render(request, "console/error.html", context, status=status)
