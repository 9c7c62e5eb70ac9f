"""An admin's edit reaches a player, whichever language it prefers."""

from ister.catalog.kinds import Origin
from ister.catalog.models import Item, Metadata
from metadata.editing import edit_fields
from tests.support.catalog import scan
from tests.support.media import write_video


def test_an_edit_shows_in_a_providers_entry_and_leaves_its_other_fields(server, user, tmp_path):
    write_video(tmp_path / "Up (2009).mkv")
    scan(tmp_path, "movie")
    film = Item.objects.get()
    said = {"source": "TMDB", "language": "eng", "title": "Wrong", "description": "Plot"}
    Metadata.objects.create(item=film, origin=Origin.PROVIDER, **said)
    edit_fields(film, {"title": "Right"})
    query = "{ movies { content { metadata { language title description } } } }"
    (shown,) = server.as_user(user).graphql(query)["movies"]["content"]
    assert shown["metadata"][-1] == {"language": "eng", "title": "Right", "description": "Plot"}
