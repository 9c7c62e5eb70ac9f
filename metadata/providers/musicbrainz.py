"""MusicBrainz for albums and artists, and its Cover Art Archive."""

import re
from typing import Any

from ister.catalog.identity import year_of
from ister.catalog.kinds import ImageType, ItemKind, LibraryType
from ister.media.values import parse_date
from metadata.findings import Candidate, Findings, RemotePicture, Subject, Text
from metadata.matching import MIN_RENOWN, Verdict, choose
from metadata.providers.base import Provider, at, names, rows, text, url_of, whole
from metadata.web import Service

SOURCE, COVER_SOURCE = "MUSICBRAINZ", "COVER_ART_ARCHIVE"
COVER_ART = Service("The Cover Art Archive")
MAX_GENRES = 3
_SITE = "https://musicbrainz.org"
_WIKIDATA_LINK = re.compile(r"wikidata\.org/(?:wiki|entity)/(Q\d+)")


class MusicBrainz(Provider):
    name = "musicbrainz"
    service = Service("MusicBrainz", 1.1)
    sources = (SOURCE, COVER_SOURCE)
    schemes = {ItemKind.ALBUM: "musicbrainz_release_group", ItemKind.PERSON: "musicbrainz_artist"}
    library_types = (LibraryType.MUSIC,)
    other_schemes = ("musicbrainz_release",)

    def look_up(self, scheme: str, value: str, subject: Subject) -> Candidate | None:
        if subject.kind != ItemKind.ALBUM:
            return None
        release = self._get("release", value, inc="release-groups artist-credits genres")
        if not text(at(release, "release-group", "id")):
            return None
        group = release["release-group"]
        known = {"first-release-date": release.get("date"), "title": release.get("title")}
        return self._album(known | {"artist-credit": release.get("artist-credit")} | group)

    def search(self, subject: Subject, name: str) -> list[Candidate]:
        if subject.kind == ItemKind.PERSON:
            found = rows(self._get("artist", query=f"artist:{_phrase(name)}"), "artists")
            return [
                Candidate(row["id"], titles, note=text(row.get("disambiguation")))
                for row in found
                if (titles := names([row.get("name")])) and text(row.get("id"))
            ]
        query = f"releasegroup:{_phrase(name)}"
        if subject.creator:
            query += f" AND artist:{_phrase(subject.creator)}"
        groups = rows(self._get("release-group", query=query), "release-groups")
        return [
            self._album(row) for row in groups if text(row.get("id")) and text(row.get("title"))
        ]

    def choose(self, subject: Subject, candidates: list[Candidate]) -> Verdict:
        return choose(subject, candidates, reissued=True)

    def fetch(self, subject: Subject, external_id: str) -> Findings:
        if subject.kind == ItemKind.ALBUM:
            group = self._get("release-group", external_id, inc="artist-credits genres")
            return self._album_findings(group)
        artist = self._get("artist", external_id, inc="url-rels genres")
        artist_id = self.required(artist, "id")
        links = " ".join(names(at(row, "url", "resource") for row in rows(artist, "relations")))
        link = _WIKIDATA_LINK.search(links)
        born = text(at(artist, "life-span", "begin")) if artist.get("type") == "Person" else None
        said = Text(
            SOURCE,
            url_of(_SITE, "artist", artist_id),
            title=text(artist.get("name")),
            released=parse_date(born),
            genres=_genres(artist),
        )
        ids = {"musicbrainz_artist": artist_id}
        return Findings([said], ids=ids, details={"wikidata": link and link[1]})

    def pictures(self, subject: Subject, external_id: str) -> list[RemotePicture]:
        if subject.kind != ItemKind.ALBUM:
            return []
        listing = url_of(self.settings.cover_art_url, "release-group", external_id)
        found = []
        for row in rows(self.web.json(COVER_ART, listing), "images"):
            sizes = [at(row, "thumbnails", size) for size in ("1200", "500", "large", "small")]
            if links := names([*sizes, row.get("image")]):
                found.append(
                    RemotePicture(
                        ImageType.COVER,
                        COVER_SOURCE,
                        links[0],
                        text(sizes[-1]),
                        score=float(bool(row.get("front"))),
                        public_only=self.web.last_was_public,
                    )
                )
        return found

    def _album(self, group: dict[str, Any]) -> Candidate:
        credits = rows(group, "artist-credit")
        whole_credit = "".join(f"{c.get('name')}{c.get('joinphrase') or ''}" for c in credits)
        each = (name for c in credits for name in (c.get("name"), at(c, "artist", "name")))
        # An album outranks the single, and the live record, of the same name.
        is_album = group.get("primary-type") == "Album" and not group.get("secondary-types")
        return Candidate(
            group["id"],
            names([group.get("title")]),
            year_of(text(group.get("first-release-date"))),
            names([whole_credit, *each]),
            MIN_RENOWN if is_album else 0,
            text(group.get("primary-type")),
            self._album_findings(group),
        )

    def _album_findings(self, group: dict[str, Any]) -> Findings:
        group_id = self.required(group, "id")
        said = Text(
            SOURCE,
            url_of(_SITE, "release-group", group_id),
            title=text(group.get("title")),
            released=parse_date(text(group.get("first-release-date"))),
            genres=_genres(group),
        )
        cover = url_of(self.settings.cover_art_url, "release-group", group_id, "front-500")
        artists = {
            name: text(at(credit, "artist", "id"))
            for credit in rows(group, "artist-credit")
            for name in names([credit.get("name"), at(credit, "artist", "name")])
        }
        return Findings(
            [said],
            [RemotePicture(ImageType.COVER, COVER_SOURCE, cover)],
            ids={"musicbrainz_release_group": group_id},
            details={"creators": {"musicbrainz_artist": artists}},
        )

    def _get(self, *path: str, **query: Any) -> dict[str, Any]:
        url = url_of(self.settings.musicbrainz_url, *path)
        return self.web.json(self.service, url, fmt="json", **query)


def _phrase(name: str) -> str:
    """Quote a name for Lucene, escaping its backslashes and quotes."""
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _genres(entity: dict[str, Any]) -> tuple[str, ...] | None:
    voted = rows(entity, "genres") or rows(entity, "tags")
    ranked = sorted(voted, key=lambda row: -(whole(row.get("count")) or 0))
    return names(row.get("name") for row in ranked[:MAX_GENRES]) or None
