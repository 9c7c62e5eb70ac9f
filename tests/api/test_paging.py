"""Sizes, orders and long lists."""

import pytest

from ister.catalog import models
from ister.catalog.queries import paging
from tests.support.catalog import mark_changed


@pytest.fixture
def films(shelf):
    films = shelf("movie")
    for name, year in (("b 10", 2001), ("B 9", 1999), ("Ä", 2001), ("c", 0)):
        films.item("movie", name, year=year)
    return films


def names(ask, arguments):
    return [
        row["name"] for row in ask(f"{{ movies({arguments}) {{ content {{ name }} }} }}")["content"]
    ]


ORDERS = {
    "newest first": ("page: 0", ["c", "Ä", "B 9", "b 10"]),
    "natural names": ("sorting: NAME, sortingOrder: ASCENDING", ["Ä", "B 9", "b 10", "c"]),
    "ties by id": ("sorting: RELEASE_YEAR, sortingOrder: DESCENDING", ["b 10", "Ä", "B 9", "c"]),
    "second page": ("page: 1, size: 3", ["b 10"]),
    "past the end": ("page: 2147483647, size: 200", []),
    "a junk library": ('libraryId: "x"', []),
    "nulls": ("page: null, size: null, sorting: null, libraryId: null", ["c", "Ä", "B 9", "b 10"]),
}


@pytest.mark.parametrize(("arguments", "expected"), ORDERS.values(), ids=ORDERS)
def test_order(films, ask, arguments, expected):
    assert names(ask, arguments) == expected


@pytest.mark.parametrize(
    ("arguments", "number", "size", "pages"),
    [("page: -1", 0, 10, 1), ("size: 0", 0, 1, 4), ("size: 3", 0, 3, 2), ("size: 999", 0, 200, 1)],
)
def test_clamping(films, ask, arguments, number, size, pages):
    page = ask(f"{{ movies({arguments}) {{ number size totalPages totalElements }} }}")
    assert page == {"number": number, "size": size, "totalPages": pages, "totalElements": 4}


def test_episodes_sort_by_the_day_they_aired(catalog, ask):
    catalog.first.metadata.create(origin=3, released="2020-02-01")
    catalog.second.metadata.create(origin=3, released="2020-01-01")
    page = ask(
        "{ episodes(sorting: RELEASE_YEAR, sortingOrder: ASCENDING) { content { number } } }"
    )
    assert page["content"] == [{"number": 2}, {"number": 1}]


def test_a_long_list_is_remembered_until_a_library_changes(
    films, ask, ask_as, admin, monkeypatch, django_assert_num_queries
):
    monkeypatch.setattr(paging, "LONG_LIST", 2)
    last = "page: 3, size: 1, sorting: NAME, sortingOrder: ASCENDING"
    assert names(ask, last) == ["c"]
    with django_assert_num_queries(3):  # The token, the libraries, the page.
        assert names(ask, last) == ["c"]
    films.item("movie", "0")
    mark_changed(films.library.pk)
    assert names(ask, last) == ["b 10"]
    models.Library.objects.update(visible_to_all=False)
    assert (names(ask_as(admin), last), names(ask, last)) == (["b 10"], [])


def test_every_page_is_right_while_more_of_the_list_is_read(films, ask, monkeypatch):
    monkeypatch.setattr(paging, "LONG_LIST", 1)
    monkeypatch.setattr(paging, "FURTHER", 2)
    for number, name in enumerate(["c", "Ä", "B 9", "b 10"]):
        page = ask(f"{{ movies(page: {number}, size: 1) {{ totalElements content {{ name }} }} }}")
        assert page == {"totalElements": 4, "content": [{"name": name}]}


def test_a_change_elsewhere_leaves_a_librarys_list_remembered(
    films, shelf, ask, monkeypatch, django_assert_num_queries
):
    monkeypatch.setattr(paging, "LONG_LIST", 2)
    other, last = shelf("music", "/other"), f"libraryId: {films.library.pk}, page: 3, size: 1"
    assert names(ask, last) == ["b 10"]
    mark_changed(other.library.pk)
    with django_assert_num_queries(3):
        assert names(ask, last) == ["b 10"]
    models.Library.objects.filter(pk=films.library.pk).update(visible_to_all=False)
    assert names(ask, last) == []
