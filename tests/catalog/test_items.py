"""Identity, and what happens to the things that hang on an item."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ister.catalog.identity import sort_key, title_key
from ister.catalog.kinds import Origin
from ister.catalog.models import Item, Metadata, Rating
from ister.catalog.user_data import item_relations, transfer_user_data
from ister.db import bulk
from ister.storage.names import from_disk, to_disk


def test_every_relation_to_an_item_says_which_rows_are_user_data():
    without = [
        f"{relation.related_model.__name__}.{relation.field.name}"
        for relation in item_relations()
        if relation.field.name not in getattr(relation.related_model, "user_rows", {})
    ]
    assert without == []


def test_a_successors_own_rating_stands_and_the_other_is_kept(admin, user):
    old, successor = (Item.objects.create(kind="person", key=key) for key in "ab")
    for who, item, value in ((user, old, 1), (user, successor, 2), (admin, old, 3)):
        Rating.objects.create(user=who, item=item, value=value)
    transfer_user_data(old.pk, successor.pk)
    assert set(Rating.objects.values_list("item", "value")) == {
        (successor.pk, 2),
        (successor.pk, 3),
        (old.pk, 1),
    }


def test_a_successors_own_edit_stands_and_the_other_is_kept(db):
    old, successor, blank = (Item.objects.create(kind="person", key=key) for key in "abc")
    for item in (old, successor):
        Metadata.objects.create(item=item, origin=Origin.MANUAL, title=item.key)
    transfer_user_data(old.pk, successor.pk)
    assert dict(Metadata.objects.values_list("title", "item")) == {"a": old.pk, "b": successor.pk}
    transfer_user_data(old.pk, blank.pk)
    assert Metadata.objects.get(title="a").item == blank


def test_ids_are_never_reused(db):
    deleted = Item.objects.create(kind="person", key="a").pk
    Item.objects.all().delete()
    reserved = bulk.reserve_ids(Item, 3)
    assert deleted < min(reserved) <= max(reserved) < Item.objects.create(kind="person", key="b").pk


def test_both_databases_sort_names_naturally(db):
    names = ["10 Years", "ABBA", "Élan", "eve 2", "Eve 10", "Zed"]
    for name in reversed(names):
        Item.objects.create(kind="person", key=name, name=name, sort_name=sort_key(name))
    assert [item.name for item in Item.objects.order_by("sort_name")] == names


SAME_TITLES = [("Mr. Robot", "mr robot"), ("Law & Order", "Law and Order"), ("Amélie", "Amelie")]


@pytest.mark.parametrize(("one", "other"), SAME_TITLES)
def test_titles_match_across_spellings(one, other):
    assert title_key(one) == title_key(other)


def test_titles_without_latin_letters_stay_apart():
    assert len({title_key(title) for title in ("!!!", "???", "दंगल", "दगल", "ばば", "はは")}) == 6


@given(st.binary() | st.text("a\U0010fe80\U0010feff").map(str.encode))
def test_any_name_is_stored_reversibly_as_valid_text(raw):
    stored = from_disk(os.fsdecode(raw))
    assert os.fsencode(to_disk(stored.encode().decode())) == raw
