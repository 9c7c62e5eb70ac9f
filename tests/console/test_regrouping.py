"""Splitting and merging, on the Edit page."""

from ister.catalog.models import File, Item
from tests.scanning.test_identity import put
from tests.support.catalog import scan


def test_an_admin_splits_a_film_and_merges_it_again(owner, tmp_path):
    for folder in ("A", "B"):
        put(tmp_path, f"{folder}/Crash (2004)/Crash (2004).mkv")
    scan(tmp_path, "movie")
    old = Item.objects.get()
    assert "Split or merge" in owner.open(f"/items/{old.pk}/edit")
    assert "B/Crash (2004)/Crash (2004).mkv" in owner.open(f"/items/{old.pk}/regroup")
    assert "at least one" in owner.press("Split off")
    owner.press("Split off", files=File.objects.get(path__startswith="B").pk)
    new = Item.objects.exclude(pk=old.pk).get()
    assert (owner.path, new.title, new.year) == (f"/items/{new.pk}", "Crash", 2004)
    assert "nothing to split off" in owner.open(f"/items/{old.pk}/regroup")
    owner.press("Merge into this")
    assert (Item.objects.get(visible=True), old.links.count()) == (old, 2)
    owner.open(f"/items/{old.pk}/regroup")
    owner.press("Go by its files again")
    assert (owner.path, old.pins.count()) == (f"/items/{old.pk}", 0)


def test_files_to_split_off_are_in_natural_order_and_a_search_leads_to_its_results(owner, tmp_path):
    for season in (10, 2, 1):
        put(tmp_path, f"Harbour/Season {season}/Harbour {season}x01.mkv")
    scan(tmp_path, "show")
    owner.open(f"/items/{Item.objects.get(kind='show').pk}/regroup")
    labels = owner.page.xpath("//input[@name='files']/../label/text()")
    assert [label.split("/")[-2] for label in labels] == ["Season 1", "Season 2", "Season 10"]
    [target] = owner.page.xpath("//main//form[@role='search']/@action")
    assert "Merge" in owner.page.get_element_by_id(target.removeprefix("#")).text_content()
