"""A stand-in for Jellyfin. Its rules and replies follow the controllers in Jellyfin's source."""

import json
import re
from hashlib import md5
from urllib.parse import unquote_plus

from tests.support.stand_ins import Answer, WebStandIn

API_KEY = "0f1e2d3c4b5a69788796a5b4c3d2e1f0"
PASSWORD = 'a "secret", größer'
TICKS = 10_000_000  # In a second.
ON_REQUEST = {"Path", "ProviderIds", "OriginalTitle", "DateCreated", "Overview"}
NO_DATA = {"PlaybackPositionTicks": 0, "PlayCount": 0, "IsFavorite": False, "Played": False}


def guid(name):
    return md5(name.encode()).hexdigest()


def date(day):
    return f"2024-03-{day:02}T20:00:00.0000000Z"


def played(day=1, count=1):
    return {"Played": True, "PlayCount": count, "LastPlayedDate": date(day)}


def midway(seconds, day=1):
    return {"PlaybackPositionTicks": seconds * TICKS, "PlayCount": 1, "LastPlayedDate": date(day)}


class Jellyfin(WebStandIn):
    """The first user is its admin."""

    def __init__(self, *users):
        super().__init__({"*": self.reply})
        self.users = {guid(name): name for name in users}
        self.admin = guid(users[0])
        self.items, self.data, self.entries, self.tokens = {}, {}, {}, {}

    def add(self, kind, name, by=None, **fields):
        """Add an item, with what its users did `by` their names, and return its id."""
        item_id = guid(f"item {len(self.items)}")
        self.items[item_id] = {"Id": item_id, "Type": kind, "Name": name, **fields}
        self.items[item_id].setdefault("DateCreated", "2020-01-01T10:00:00.1234567Z")
        for user, data in (by or {}).items():
            self.data[user, item_id] = data
        return item_id

    def add_playlist(self, owner, name, item_ids):
        playlist_id = self.add("Playlist", name)
        self.entries[playlist_id] = owner, item_ids
        return playlist_id

    def reply(self, seen):
        if seen.path == "/System/Info/Public":
            return {"Id": guid("server"), "ProductName": "Jellyfin Server", "Version": "10.11.0"}
        scheme, _, rest = seen.headers.get("authorization", "").partition(" ")
        parts = re.findall(r'(\w+)="([^"]*)"', rest if scheme == "MediaBrowser" else "")
        said = {name: unquote_plus(value) for name, value in parts}
        if (seen.method, seen.path) == ("POST", "/Users/AuthenticateByName"):
            return self._sign_in(said, json.loads(seen.body))
        token = said.get("Token")
        if token != API_KEY and token not in self.tokens:
            return Answer(status=401)
        if (seen.method, seen.path) == ("POST", "/Sessions/Logout"):
            del self.tokens[token]
            return Answer(status=204)
        if seen.path == "/Users":  # For any user, not only for admins.
            return [self._user(user_id) for user_id in self.users]
        if self.tokens.get(token, self.admin) not in (self.admin, seen.query["userId"]):
            return Answer(b"Error processing request.", 403)
        return self._list(seen.path, seen.query, self.users[seen.query["userId"]])

    def _sign_in(self, said, body):
        if not {"Client", "Device", "DeviceId", "Version"} <= set(said):
            return Answer(b"Error processing request.", 400)
        user_id = guid(body["Username"])
        if user_id not in self.users or body["Pw"] != PASSWORD:
            return Answer(b"Error processing request.", 401)
        self.tokens[token := guid(f"token {len(self.seen)}")] = user_id
        return {"User": self._user(user_id), "AccessToken": token, "ServerId": guid("server")}

    def _user(self, user_id):
        policy = {"IsAdministrator": user_id == self.admin}
        return {"Id": user_id, "Name": self.users[user_id], "Policy": policy}

    def _list(self, path, query, user):
        if playlist := re.fullmatch(r"/Playlists/(\w+)/Items", path):
            owner, found = self.entries[playlist[1]]
            if owner != user:
                return Answer(b'"Playlist not found"', 404)
        else:
            people = {"/Persons": ["Person"], "/Artists": ["MusicArtist"]}
            kinds = people.get(path.removesuffix("/AlbumArtists"))
            if path == "/Items":
                kinds = query["includeItemTypes"].split(",") if query.get("recursive") else []
            found = [
                pk
                for pk, item in self.items.items()
                if item["Type"] in kinds and self.entries.get(pk, [user])[0] in (user, None)
            ]
        if query.get("isFavorite") == "true":
            found = [pk for pk in found if self.data.get((user, pk), NO_DATA).get("IsFavorite")]
        start = int(query.get("startIndex", 0))
        hidden = ON_REQUEST - set(query.get("fields", "").split(","))
        items = [
            {name: value for name, value in self.items[pk].items() if name not in hidden}
            | {"UserData": NO_DATA | self.data.get((user, pk), {}) | {"Key": pk, "ItemId": pk}}
            for pk in found[start : start + int(query.get("limit", len(found)))]
        ]
        return {"Items": items, "TotalRecordCount": len(found), "StartIndex": start}
