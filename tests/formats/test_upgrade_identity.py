"""A scan takes apart what the released version merged wrongly, and keeps every other id."""

from tests.formats.test_upgrade import stop
from tests.support.media import write_audio, write_epub, write_video

VISITS = [
    f"Movies/The Visit (2015) {{imdb-tt{n}}}/The Visit (2015).mkv" for n in (3567288, 3833746)
]
RIGHT = [
    "Movies/Heat (1995)/Heat.1995.1080p.BluRay.x264-AAA.mkv",
    "Movies/Heat (1995)/Heat.1995.720p.WEB-DL-BBB.mkv",
    "Movies/4K/Heat (1995) {tmdb-949}/Heat (1995).mkv",
    "TV/Harbour (2019) {tvdb-5}/Season 1/Harbour S01E01.mkv",
    "TV2/Harbour (2019)/Season 1/Harbour S01E02.mkv",
]
HISTORY = f"""
from ister.accounts.models import User
from ister.catalog.models import *
from metadata.editing import edit_fields
link = ItemFile.objects.get(file__path={VISITS[1].partition("/")[2]!r})
user = User.objects.first()
WatchStatus.objects.create(user=user, item=link.item, file=link.file, watched=True)
Rating.objects.create(user=user, item=link.item, value=9)
edit_fields(Item.objects.get(name="Bo", library__type="music"), dict(title="Bo Lin"))
edit_fields(Item.objects.get(name="Bo", library__type="book"), dict(description="Writes."))
"""
STATE = """{
  shows { content { id seasons { id } } } albums { content { id } } books { content { id } }
  persons { content { id } }
}"""


def test_a_scan_splits_what_was_merged_and_nothing_else(released, ister, tmp_path, monkeypatch):
    media = tmp_path / "media"
    for path in (*VISITS, *RIGHT):
        write_video(media / path)
    write_epub(media / "Books/Bo/Emma/Emma.epub", title="Emma")
    write_audio(media / "Books/Bo/Emma/01.mp3")
    write_audio(media / "Music/Bo/Sea/01.flac", artist="Bo", album="Sea", title="Ebb")
    types = {"Movies": "movie", "TV": "show", "TV2": "show", "Books": "book", "Music": "music"}

    def scan():
        for name, kind in types.items():
            ister.run("scan", media / name, "--type", kind, "--library", kind, "--quick")
        return {row["path"]: row["item_id"] for row in ister.files()}

    with monkeypatch.context() as formerly:
        formerly.setattr(ister, "program", released)
        before = scan()
        client = ister.serve()
        state = client.graphql(STATE)
        stop(ister)
        ister.run("shell", "-c", HISTORY)
    other, played = (path.partition("/")[2] for path in VISITS)
    after = scan()
    assert before[other] == before[played] != after[other]
    assert after | {other: before[other]} == before

    client = type(client)(ister.serve().port, client.token)
    old_people = [person["id"] for person in state.pop("persons")["content"]]
    now = client.graphql(STATE)
    assert now.pop("persons")["content"] == [{"id": min(old_people, key=int)}]
    assert now == state
    for person_id in old_people:
        asked = f"{{ personById(id: {person_id}) {{ title metadata {{ description }} }} }}"
        person = client.graphql(asked)["personById"]
        assert (person["title"], person["metadata"][0]["description"]) == ("Bo Lin", "Writes.")
    film = client.graphql(f"{{ movieById(id: {after[played]}) {{ rating }} }}")["movieById"]
    assert film == {"rating": 9}

    merged = client.graphql(
        f"mutation {{ mergeItems(id: {after[played]}, otherId: {after[other]}) }}"
    )
    file_ids = client.graphql(f"{{ itemFileIds(id: {merged['mergeItems']}) }}")["itemFileIds"]
    split = client.graphql(
        f"mutation {{ splitItem(id: {after[played]}, fileIds: [{file_ids[0]}]) }}"
    )
    assert {row["path"]: row["item_id"] for row in ister.files()} == after | {
        other: split["splitItem"]
    }
