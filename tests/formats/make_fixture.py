"""Stores what this version makes, once for each format: python -m tests.formats.make_fixture 3"""

import json
import sys
import tempfile
from pathlib import Path

from tests.formats.household import USERS, Household
from tests.support.installation import Installation

SINCE_FORMAT_2 = """
favourites { __typename ... on Movie { id favouriteSince } ... on Person { id } }
commented: playlists { id comment createdAt }
"""


def use_later_features(ister, home):
    """Return Ann's app password."""
    film, parts = home.item("Up (2009).mkv"), home.files["Epic (1960) cd2.mkv"]
    home.ann.graphql(f"""mutation {{ setFavourite(mediaId: {film})
        createPlaylist(input: {{name: "Later", comment: "For Sundays", type: MANUAL,
            libraryId: {home.libraries["Movies"]}}}) {{ id }} }}""")
    home.owner.graphql(
        f"mutation {{ splitItem(id: {parts['item_id']}, fileIds: [{parts['id']}]) }}"
    )
    ister.run("user", "limit", "bo", "--only", "TV", "Music", "Podcasts", "--max-age", "12")
    return ister.run("user", "app-password", "ann").stdout.strip()


def make(folder):
    folder.mkdir()
    with tempfile.TemporaryDirectory() as root, Installation(Path(root, "data")) as ister:
        ister.env["ISTER_NODE_NAME"] = "home"
        home = Household(ister, Path(root, "media"))
        app_password = use_later_features(ister, home)
        ister.run("scan")
        state = home.state(SINCE_FORMAT_2)
        ister.process.terminate()
        ister.process.wait()
        ister.log.unlink()
        (folder / "files.jsonl").write_text(ister.run("files", "--json").stdout)
        ister.run("backup", folder / "backup.zip")
    users = [{"token": getattr(home, name).token, "answer": state[name]} for name in USERS]
    answers = {"query": home.query(SINCE_FORMAT_2), "users": users, "app_password": app_password}
    (folder / "answers.json").write_text(json.dumps(answers) + "\n")


if __name__ == "__main__":
    make(Path(__file__).parent / sys.argv[1])
