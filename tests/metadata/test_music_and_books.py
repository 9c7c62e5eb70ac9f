"""The providers that need no key, and series of books."""

import pytest

from ister.catalog.models import Image, Item
from ister.errors import IsterError
from tests.metadata.conftest import fields
from tests.support.catalog import run, scan
from tests.support.media import write_audio, write_bytes, write_cbz, write_epub
from tests.support.stand_ins import redirect


def claim(entity_id, **more):
    return {"mainsnak": {"datavalue": {"value": {"id": entity_id}}}, **more}


def add_entity(providers, entity_id, label, answers_as=None, **claims):
    entity = {
        "id": answers_as or entity_id,
        "labels": {"mul": {"value": label}},
        "sitelinks": {"enwiki": {"title": label}},
        "claims": claims,
    }
    path = f"/wd/wiki/Special:EntityData/{entity_id}.json"
    providers.routes[path] = {"entities": {entity["id"]: entity}}
    providers.routes[f"/wp/en/api/rest_v1/page/summary/{label.replace(' ', '_')}"] = {
        "extract": f"The story of {entity_id}.",
        "thumbnail": {"source": providers.url(f"/img/{entity_id}.jpg")},
    }


def test_an_album_leads_to_its_artist_and_their_article(providers, enrich, tmp_path):
    credit = [{"name": "Band", "artist": {"id": "band-id", "name": "Band"}}]
    group = {"title": 'Say "Hi"', "artist-credit": credit, "first-release-date": "1971"}
    groups = [group | {"id": "single"}, group | {"id": "album", "primary-type": "Album"}]
    providers.routes["/ws/2/release-group"] = {"release-groups": groups}
    providers.routes["/img/caa/release-group/album/front-500"] = redirect("/img/archive.jpg", 307)
    link = {"url": {"resource": "https://www.wikidata.org/wiki/Q1"}}
    providers.routes["/ws/2/artist/band-id"] = {"id": "band-id", "relations": [link]}
    add_entity(providers, "Q1", "Band", answers_as="Q2")
    write_audio(tmp_path / "music/Band/Hi/01 Song.mp3", album='Say "Hi"', artist="Band")
    assert enrich("music") == []
    assert providers.seen[0].query["query"] == r'releasegroup:"Say \"Hi\"" AND artist:"Band"'
    assert Item.objects.get(kind="album").year == 1971
    assert fields(kind="person")["description"] == "The story of Q1."
    assert {*Image.objects.values_list("source", flat=True)} == {
        "COVER_ART_ARCHIVE",
        "WIKIMEDIA_COMMONS",
    }
    assert len(providers.calls("/ws/2")) == 2 and not providers.calls("/wd/w/")


def test_a_book_is_found_by_its_isbn_through_a_merged_record(providers, enrich, tmp_path):
    doc = {"key": "/works/OL1W", "title": "Mort", "first_publish_year": 1987}
    providers.routes["/ol/search.json"] = lambda seen: {"docs": [doc] if "q" in seen.query else []}
    providers.routes["/ol/works/OL1W.json"] = {
        "type": {"key": "/type/redirect"},
        "location": "/works/OL2W",
    }
    providers.routes["/ol/works/OL2W.json"] = {
        "title": "Mort",
        "description": {"type": "/type/text", "value": "Death\0 hires."},
        "covers": [-1, 12],
    }
    write_epub(tmp_path / "book/Terry/Scan.epub", isbn="9780552131063", cover=False)
    enrich("book")
    assert (
        fields(kind="book").items() >= {"description": "Death hires.", "released": "1987"}.items()
    )
    assert [seen.target for seen in providers.calls("/img")] == [
        "/img/ol/b/id/12-L.jpg?default=false"
    ]


def test_a_comic_series_is_not_taken_for_a_namesake(providers, enrich, tmp_path):
    providers.routes["/wd/w/api.php"] = {
        "search": [{"id": f"Q{n}", "label": "Saga"} for n in (1, 2)]
    }
    add_entity(providers, "Q1", "Saga", P31=[claim("Q515"), {"mainsnak": {"snaktype": "novalue"}}])
    add_entity(providers, "Q2", "Saga", P31=[claim("Q14406742")])
    write_cbz(tmp_path / "comic/Saga/Saga 01.cbz")
    enrich("comic")
    assert Item.objects.get(kind="series").external_ids.get().value == "Q2"
    assert fields(kind="series")["description"] == "The story of Q2."


def test_wikidata_places_a_book_only_in_a_series_of_its_author(providers, enrich, tmp_path):
    hits = {"Mort": "Q1", "Emma": "Q5"}
    providers.routes["/wd/w/api.php"] = lambda seen: {
        "search": [
            {"id": hits[name], "label": name} for name in hits if name == seen.query["search"]
        ]
    }
    fourth = [claim("Q3", qualifiers={"P1545": [{"datavalue": {"value": "4"}}]})]
    add_entity(providers, "Q1", "Mort", P50=[claim("Q2")], P179=fourth)
    add_entity(providers, "Q5", "Emma", P50=[claim("Q4")], P179=fourth)
    for entity_id, label in {"Q2": "Terry", "Q3": "Discworld", "Q4": "Jane"}.items():
        add_entity(providers, entity_id, label)
    for title, series in {"Eric": "Discworld", "Mort": None, "Emma": None}.items():
        write_epub(tmp_path / f"book/Terry/{title}.epub", title=title, series=series)
    enrich("book")
    run("refresh", "--force")
    placed = Item.objects.filter(parent__name="Discworld").order_by("name")
    assert list(placed.values_list("name", "number")) == [("Eric", None), ("Mort", 4)]


@pytest.mark.parametrize("first", ["Earthsea - Tombs", "Earthsea - 2 - Tombs"])
def test_a_shared_prefix_makes_a_series_that_outlives_scans(db, tmp_path, first):
    write_epub(tmp_path / f"Ursula/{first}.epub", title="Tombs")
    for title in ("Earthsea: Wizard", "Alone - Once"):
        write_epub(tmp_path / f"Ursula/{title}.epub", title=title)
    scan(tmp_path, "book")
    with pytest.raises(IsterError, match="OFFLINE"):
        run("refresh")
    series = Item.objects.get(kind="series")
    write_epub(tmp_path / "Ursula/Another.epub")
    scan(tmp_path, "book")
    assert series.name == "Earthsea"
    assert {*series.children.values_list("title", flat=True)} == {"Tombs", "Wizard"}
    assert Item.objects.get(title="Alone - Once").parent is None


def test_a_steam_game_gets_its_artwork(providers, enrich, tmp_path):
    manifest = b'"AppState"\n{\n"appid" "620"\n"name" "Portal 2"\n"installdir" "Portal 2"\n}'
    write_bytes(tmp_path / "game/steam/steamapps/appmanifest_620.acf", manifest)
    write_bytes(tmp_path / "game/steam/steamapps/common/Portal 2/portal2.exe", b"MZ")
    enrich("game")
    assert sorted(Image.objects.values_list("type", flat=True)) == ["background", "cover"]
    assert providers.count("/img/steam/steam/apps/620/library_600x900.jpg") == 1
