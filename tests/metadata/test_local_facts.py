"""What NFO files say besides texts, in the API and on the pages."""

from ister.catalog.models import Item
from metadata.editing import edit_fields
from tests.api.conftest import Caller
from tests.console.conftest import Visitor
from tests.support.catalog import scan
from tests.support.media import write_bytes, write_video

TIDE = b"""<movie><title>Tide</title><mpaa>R</mpaa><set><name>Shore Collection</name></set>
<studio>North</studio><studio>South</studio><tag>sea</tag><runtime>137</runtime>
<ratings><rating name="imdb" max="10"><value>8.4</value><votes>700</votes></rating></ratings>
<actor><name>Bo Ray</name><order>1</order></actor><actor><name>Cy Fox</name><type>Director</type>
</actor><actor><name>Ann Lee</name><role>Pilot</role><order>0</order></actor>
<dateadded>2019-03-04 05:06:07</dateadded></movie>"""
COLLECTIONS = "{ collections { content { name movieCount movies { title } } } }"


def scan_films(root):
    for name, nfo in {
        "Tide (1986)": TIDE,
        "Ebb (1979)": b"<movie><set>Shore collection</set></movie>",
    }.items():
        write_video(root / name / f"{name}.mkv")
        write_bytes(root / name / "movie.nfo", nfo)
    return scan(root, "movie").library


def test_an_nfo_fills_the_facts_until_an_admin_says_otherwise(user, tmp_path):
    scan_films(tmp_path)
    tide = Item.objects.get(title="Tide")
    fields = "contentRating collectionName studios keywords runtime voteAverage voteCount dateAdded"
    question = f"{{ movieById(id: {tide.pk}) {{ {fields} }} }}"
    *facts, added = Caller(user)(question).values()
    assert facts == ["R", "Shore Collection", "North, South", "sea", 137, 8.4, 700]
    assert added.startswith("2019-03-04T05:06:07")
    page = Visitor(user).client.get(f"/items/{tide.pk}").text
    assert "<dd>R</dd>" in page and "4 Mar 2019" in page and "<dd>North, South</dd>" in page
    billed = Caller(user)(f"{{ movieById(id: {tide.pk}) {{ cast {{ person {{ name }} }} }} }}")
    assert [credit["person"]["name"] for credit in billed["cast"]] == ["Ann Lee", "Bo Ray"]
    edit_fields(tide, {"age_rating": "PG", "studios": "West"})
    assert [*Caller(user)(question).values()][:3] == [
        "PG",
        "Shore Collection",
        "West",
    ]


def test_collections_follow_the_winning_name_and_the_viewers_libraries(user, tmp_path):
    library = scan_films(tmp_path)
    [shore] = Caller(user)(COLLECTIONS)["content"]
    assert shore["movies"] == [{"title": "Ebb"}, {"title": "Tide"}]
    visitor = Visitor(user)
    visitor.arrive(visitor.client.get(f"/libraries/{library.pk}/collections"))
    [link] = visitor.page.xpath("//a[@class='card']/@href")
    assert "2 films" in visitor.client.get(link).text
    edit_fields(Item.objects.get(title="Tide"), {"collection": "Deep"})
    found = Caller(user)(COLLECTIONS)["content"]
    assert [(one["name"], one["movieCount"]) for one in found] == [
        ("Deep", 1),
        ("Shore collection", 1),
    ]
    library.visible_to_all = False
    library.save()
    assert Caller(user)(COLLECTIONS)["content"] == []
    assert visitor.client.get(link).status_code == 404
