"""Pages of a long list are right in whatever order they are asked for."""

from random import Random

import pytest

from ister.catalog.kinds import ItemKind, Sorting, SortingOrder
from ister.catalog.models import Item
from ister.catalog.queries import paging
from tests.api.conftest import Shelf


@pytest.mark.parametrize("searches", [False, True])
def test_pages_in_any_order(db, monkeypatch, searches):
    for name, value in (("LONG_LIST", 4), ("FURTHER", 2), ("SEARCHED_AT_ONCE", 12)):
        monkeypatch.setattr(paging, name, value)
    films, chance = Shelf("movie"), Random(1)
    for number in range(50):
        films.item("movie", f"Film {number}", year=chance.randrange(3))
    order = (Sorting.RELEASE_YEAR, SortingOrder.DESCENDING)
    every = paging.listed(Item.objects.all(), ItemKind.MOVIE, None, *order)
    for rows in (every, every[:41]):
        whole = list(rows.all())
        for version in range(30):
            for number in chance.choices(range(20), k=4):
                asked = paging.PageRequest(number, 3)
                page = paging.page_of(rows.all(), asked, version, searches=searches)
                assert page == paging.Page.of(whole, asked)
            assert list(paging.ids_of(rows.all(), version)) == [film.pk for film in whole]
