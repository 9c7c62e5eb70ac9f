"""Every field of every kind of item, and every route that they lead to, after a real scan."""

from graphql import get_named_type, is_leaf_type, is_object_type, is_required_argument

from ister.api.schema import schema
from tests.support import media
from tests.support.catalog import scan

LISTS = ("movies", "shows", "episodes", "persons", "albums", "tracks", "series", "books", "games")


def everything(type_, depth):
    """Select all fields that need no argument."""
    selections = ["__typename"]
    for name, field in type_.fields.items():
        inner = get_named_type(field.type)
        if any(map(is_required_argument, field.args.values())):
            continue
        if is_leaf_type(inner):
            selections.append(name)
        elif depth and is_object_type(inner):
            # Only files and pictures are followed further, or this would be the whole catalog.
            deeper = inner.name in ("MediaFile", "Image", "Directory")
            selections.append(f"{name} {everything(inner, depth - 1 if deeper else 0)}")
    return "{ " + " ".join(selections) + " }"


def ids_of(typename, value):
    if isinstance(value, dict):
        own = {value["id"]} if value["__typename"] == typename else set()
        return own | ids_of(typename, list(value.values()))
    return {id for part in value for id in ids_of(typename, part)} if type(value) is list else set()


def test_all_that_was_scanned_can_be_read(server, user, tmp_path):
    media.write_video(tmp_path / "movie/Harbour (2019)/Harbour (2019).mkv")
    media.write_picture(tmp_path / "movie/Harbour (2019)/poster.jpg")
    media.write_video(tmp_path / "show/Tides/Season 1/s01e01-e02.mkv")
    media.write_audio(tmp_path / "music/Band/Blue/01.mp3", cover=True, artist="Band feat. Guest")
    media.write_audio(tmp_path / "music/untagged.flac")
    media.write_epub(tmp_path / "book/Writer/One.epub")
    media.write_audio(tmp_path / "book/Writer/One/01.mp3")
    media.write_cbz(tmp_path / "comic/Saga/Saga 1.cbz")
    media.write_bytes(tmp_path / "game/nes/Loose.nes", b"rom")
    for folder in tmp_path.iterdir():
        scan(folder, folder.name)
    client, found = server.as_user(user), []
    for name in LISTS:
        page = get_named_type(schema.graphql_schema.query_type.fields[name].type)
        selection = everything(get_named_type(page.fields["content"].type), 3)
        items = client.graphql(f"{{ {name} {{ content {selection} }} }}")[name]["content"]
        assert items, name
        found += items
    files, images = ids_of("MediaFile", found), ids_of("Image", found)
    assert len(files) >= 6 and len(images) >= 3
    urls = [f"/mediaFile/{id}/download" for id in files]
    urls += [f"/images/{id}/download?width=160" for id in images]
    assert {url: client.get(url).status for url in urls} == dict.fromkeys(urls, 200)
