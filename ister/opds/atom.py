"""Writes feeds and the description of the search."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.urls import get_script_prefix
from django.utils import timezone
from lxml import etree

from ister import config
from ister.accounts.addresses import base_url
from ister.catalog.queries.paging import Page
from ister.instants import instant
from ister.media.markup import FORBIDDEN_IN_XML
from ister.storage.names import legible

NAVIGATION = "application/atom+xml;profile=opds-catalog;kind=navigation"
ACQUISITION = "application/atom+xml;profile=opds-catalog;kind=acquisition"
OPENSEARCH = "application/opensearchdescription+xml"
# Apps look for these very prefixes.
_NAMESPACES: dict[Any, str] = {
    None: "http://www.w3.org/2005/Atom",
    "dc": "http://purl.org/dc/terms/",
    "opensearch": "http://a9.com/-/spec/opensearch/1.1/",
    "pse": "http://vaemendis.net/opds-pse/ns",
}
Element = etree._Element


def element(name: str, *content: Element | str | None, **attributes: object) -> Element:
    """Make an element, leaving out what is None. "pse_count" names pse:count."""
    made = etree.Element(_qualified(name) if "_" in name else f"{{{_NAMESPACES[None]}}}{name}")
    for key, value in attributes.items():
        if value is not None:
            made.set(_qualified(key) if "_" in key else key, _text(value))
    for part in content:
        if isinstance(part, str):
            made.text = _text(part)
        elif part is not None:
            made.append(part)
    return made


def link(rel: str, path: str, media_type: str, **attributes: object) -> Element:
    return element("link", rel=rel, href=address(path), type=media_type, **attributes)


def entry(request: HttpRequest, key: str, title: str, updated: datetime, *more: Any) -> Element:
    return element("entry", *_heading(request, key, title, updated), *more)


def address(path: str) -> str:
    return f"{get_script_prefix()}opds{path}"


def moment(when: datetime) -> str | None:
    return instant(when, "seconds")


def server_name() -> str:
    return config.read(config.CoreConfig).server_name


def feed(
    request: HttpRequest,
    title: str,
    media_type: str,
    entries: Iterable[Element],
    page: Page[Any] | None = None,
    up: str | None = "",
) -> HttpResponse:
    """Answer with a feed. A `page` adds the links to the other pages of its list."""
    path = request.path_info.removeprefix("/opds").rstrip("/")
    query = {name: request.GET[name] for name in ("library", "q") if name in request.GET}

    def at(number: int) -> str:
        return with_query(path, query | {"page": number + 1} if number else query)

    head = [
        *_heading(request, at(0), title, timezone.now()),
        element("author", element("name", server_name())),
        link("self", at(page.number if page else 0), media_type),
        link("start", "", NAVIGATION),
        None if up is None else link("up", up, NAVIGATION),
        link("search", "/search.xml", OPENSEARCH),
    ]
    if page:
        last = max(page.total_pages - 1, 0)
        others = {"first": 0, "previous": page.number - 1, "next": page.number + 1, "last": last}
        head += [link(rel, at(n), media_type) for rel, n in others.items() if 0 <= n <= last]
        counts = {
            "totalResults": page.total_elements,
            "itemsPerPage": page.size,
            "startIndex": page.number * page.size + 1,
        }
        head += [element(f"opensearch_{name}", str(count)) for name, count in counts.items()]
    return _document(element("feed", *head, *entries), _NAMESPACES, media_type)


def search_description(request: HttpRequest) -> HttpResponse:
    root = element(
        "opensearch_OpenSearchDescription",
        element("opensearch_ShortName", server_name()[:16]),
        element("opensearch_Description", "Search by title, author or series"),
        element("opensearch_InputEncoding", "UTF-8"),
        element(
            "opensearch_Url",
            type=ACQUISITION,
            template=f"{base_url(request)}/opds/search?q={{searchTerms}}",
        ),
    )
    return _document(root, {None: _NAMESPACES["opensearch"]}, OPENSEARCH)


def with_query(path: str, query: Mapping[str, object]) -> str:
    return f"{path}?{urlencode(query)}" if query else path


def _heading(request: HttpRequest, key: str, title: str, updated: datetime) -> list[Element]:
    name = request.build_absolute_uri(address(key))
    return [element("id", name), element("title", title), element("updated", moment(updated))]


def _document(content: Element, namespaces: dict[Any, str], media_type: str) -> HttpResponse:
    root = etree.Element(content.tag, nsmap=namespaces)
    root.extend(list(content))
    body = etree.tostring(root, xml_declaration=True, encoding="UTF-8")
    headers = {"Cache-Control": "private, no-cache"}
    return HttpResponse(body, f"{media_type};charset=utf-8", headers=headers)


def _qualified(name: str) -> str:
    prefix, _, local = name.partition("_")
    return f"{{{_NAMESPACES[prefix]}}}{local}"


def _text(value: object) -> str:
    return FORBIDDEN_IN_XML.sub("", legible(str(value)))
