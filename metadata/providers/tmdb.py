"""TMDB: films, shows, episodes a season at a time, and their actors."""

import re
from datetime import timedelta
from typing import Any

from ister import config
from ister.catalog.config import RatingsConfig
from ister.catalog.identity import year_of
from ister.catalog.kinds import CreditType, ImageType, ItemKind, LibraryType
from ister.media.languages import language_code
from ister.media.values import parse_date
from metadata.findings import Candidate, Findings, RemotePicture, Role, Subject, Text
from metadata.matching import episode_called, namesakes
from metadata.providers.base import (
    Language,
    Provider,
    at,
    decimal,
    joined,
    languages,
    names,
    rows,
    text,
    url_of,
    values_at,
    whole,
)
from metadata.web import AbsentError, Service

SOURCE = "TMDB"
HOW_TO_GET_A_TOKEN = (
    "Make a free account, copy the API Read Access Token from "
    "https://www.themoviedb.org/settings/api, and set ISTER_TMDB_TOKEN."
)
MAX_SEARCH_PAGES = 3
MAX_CAST = 50
_SITE = "https://www.themoviedb.org"
_PATHS: dict[str, str] = {ItemKind.MOVIE: "movie", ItemKind.SHOW: "tv", ItemKind.PERSON: "person"}
_APPENDED = {
    "movie": "credits,keywords,videos,release_dates",
    "tv": "aggregate_credits,keywords,videos,content_ratings,external_ids,recommendations",
    "person": "external_ids",
}
_COVER, _BACKGROUND = ImageType.COVER, ImageType.BACKGROUND
# By the word that TMDB uses, as in `poster_path` and `posters`: type, size, preview's size.
_PICTURES = {
    "poster": (_COVER, "w500", "w185"),
    "profile": (_COVER, "w185", "w185"),
    "backdrop": (_BACKGROUND, "w1280", "w300"),
    "still": (_BACKGROUND, "w780", "w300"),
}
# What stands in for a title that nobody has entered.
_UNTITLED = re.compile(
    r"(?:[eé]pis[oó]d(?:e|io)|folge|aflevering|avsnitt|afsnit|jakso|odcinek) \d+", re.IGNORECASE
)
_API_KEY = re.compile("[0-9a-f]{32}")


class Tmdb(Provider):
    name = "tmdb"
    service = Service("TMDB", 1 / 35, "Check ISTER_TMDB_TOKEN.")
    sources = (SOURCE,)
    schemes = dict.fromkeys(
        (ItemKind.MOVIE, ItemKind.SHOW, ItemKind.SEASON, ItemKind.PERSON), "tmdb"
    )
    library_types = (LibraryType.MOVIE, LibraryType.SHOW)
    other_schemes = ("imdb", "tvdb")
    renew_after = timedelta(days=150)  # Its terms allow keeping a reply for six months.
    gives_cast = True

    def is_usable(self) -> bool:
        return bool(self.settings.tmdb_token)

    def covers(self, subject: Subject) -> bool:
        if subject.kind == ItemKind.PERSON:
            return subject.library_id is None and "tmdb" in subject.leads
        return super().covers(subject) and (
            subject.kind != ItemKind.SEASON or "tmdb" in subject.leads
        )

    def look_up(self, scheme: str, value: str, subject: Subject) -> Candidate | None:
        reply = self._get("find", value, external_source=f"{scheme}_id")
        return next(iter(_candidates(rows(reply, f"{_PATHS[subject.kind]}_results"))), None)

    def search(self, subject: Subject, name: str) -> list[Candidate]:
        if subject.kind == ItemKind.SEASON:
            return []
        path = _PATHS[subject.kind]
        by_year = "primary_release_year" if path == "movie" else "first_air_date_year"
        found: list[Candidate] = []
        # Files are often a year off, and may be named in any of the languages.
        for language in languages(self.settings):
            for year in dict.fromkeys((subject.year, None)):
                for page in range(1, MAX_SEARCH_PAGES + 1):
                    query = {"query": name, "language": language.tag, by_year: year, "page": page}
                    reply = self._get("search", path, **query)
                    found += _candidates(rows(reply, "results"))
                    if namesakes(subject, found) or page >= (whole(reply.get("total_pages")) or 1):
                        break
                if self.choose(subject, found).candidate:
                    return found
        return found

    def fetch(self, subject: Subject, external_id: str) -> Findings:
        if subject.kind == ItemKind.SEASON:
            return self._season(subject, external_id)
        path = _PATHS[subject.kind]
        replies = self._in_each_language(path, external_id, appended=_APPENDED[path])
        reply = replies[0][1]
        if not text(reply.get("title") or reply.get("name")):
            raise self.bad_reply("it has no title")
        billed = rows(reply, "aggregate_credits", "cast") or rows(reply, "credits", "cast")
        imdb_id = text(reply.get("imdb_id") or at(reply, "external_ids", "imdb_id"))
        page, country = (
            url_of(_SITE, path, external_id),
            config.read(RatingsConfig).metadata_country.upper(),
        )
        return Findings(
            [_text(said, language, page, country) for language, said in replies],
            self._main_pictures(reply),
            self._roles(billed, CreditType.CAST),
            {"tmdb": str(whole(reply.get("id")) or external_id), "imdb": imdb_id},
            {
                "recommended": [
                    str(whole(row.get("id"))) for row in rows(reply, "recommendations", "results")
                ],
                "wikidata": text(at(reply, "external_ids", "wikidata_id")),
            },
        )

    def pictures(self, subject: Subject, external_id: str) -> list[RemotePicture]:
        """Return the pictures to choose from. An episode's id is show/season/number: "1399/1/2"."""
        if subject.kind == ItemKind.SEASON:
            return []
        if subject.kind == ItemKind.EPISODE:
            show, season, number = external_id.rsplit("/", 2)
            reply = self._get("tv", show, "season", season, "episode", number, "images")
        else:
            reply = self._get(_PATHS[subject.kind], external_id, "images")
        found = (
            self._picture(word, row.get("file_path"), row)
            for word in _PICTURES
            for row in rows(reply, f"{word}s")
        )
        return list(filter(None, found))

    def _season(self, subject: Subject, show_id: str) -> Findings:
        """Fetch a season and its episodes. Episodes named by date may lie in several at TMDB."""
        dates = {slot.date for slot in subject.episodes if slot.date}
        numbers = [subject.number] if len(dates) < len(subject.episodes) else []
        if dates and subject.number == 0:
            numbers = [0]
        elif dates:
            numbers += _seasons_on_air(self._get("tv", show_id), min(dates), max(dates))
        own = Findings()
        episodes = {}
        for number in dict.fromkeys(numbers):
            replies = self._in_each_language("tv", show_id, "season", number)
            if any("episodes" not in reply for _, reply in replies):
                raise self.bad_reply("it lists no episodes")
            page = url_of(_SITE, "tv", show_id, "season", number)
            if number == subject.number:
                texts = [_text(reply, language, page) for language, reply in replies]
                own = Findings(texts, self._main_pictures(replies[0][1]))
            tables = [
                (
                    language,
                    {whole(row.get("episode_number")): row for row in rows(said, "episodes")},
                )
                for language, said in replies
            ]
            listed = tables[0][1]
            by_date = {text(row.get("air_date")): n for n, row in reversed(listed.items())}
            names_listed = [(text(row.get("name")), n) for _, t in tables for n, row in t.items()]
            for slot in subject.episodes:
                undated = slot.number if number == subject.number else None
                place = by_date.get(slot.date) if slot.date else undated
                if slot.title is not None:
                    place = episode_called(slot.title, names_listed)
                if place is not None and (row := listed.get(place)):
                    link = url_of(page, "episode", place)
                    episodes[slot.item_id] = Findings(
                        [_text(t[place], language, link) for language, t in tables if place in t],
                        self._main_pictures(row),
                        self._roles(rows(row, "guest_stars"), CreditType.GUEST_STAR),
                        details={"place": f"{show_id}/{number}/{place}"},
                    )
        if not numbers:
            raise AbsentError("TMDB has no season that was on air then")
        return Findings(own.texts, own.pictures, episodes=episodes)

    def _in_each_language(
        self, *path: object, appended: str | None = None
    ) -> list[tuple[Language, dict[str, Any]]]:
        first, *others = languages(self.settings)
        replies = [(first, self._get(*path, language=first.tag, append_to_response=appended))]
        return replies + [(other, self._get(*path, language=other.tag)) for other in others]

    def _get(self, *path: object, **query: Any) -> dict[str, Any]:
        token = (self.settings.tmdb_token or "").strip()
        url = url_of(self.settings.tmdb_url, *path)
        if _API_KEY.fullmatch(token):  # The same page offers this older kind of key.
            return self.web.json(self.service, url, api_key=token, **query)
        return self.web.json(self.service, url, {"Authorization": f"Bearer {token}"}, **query)

    def _main_pictures(self, reply: dict[str, Any]) -> list[RemotePicture]:
        found = (self._picture(word, reply.get(f"{word}_path")) for word in _PICTURES)
        return list(filter(None, found))

    def _picture(self, word: str, path: object, row: object = None) -> RemotePicture | None:
        if not (name := text(path)):
            return None
        image_type, *sizes = _PICTURES[word]
        url, preview = (url_of(self.settings.tmdb_image_url, s, name.lstrip("/")) for s in sizes)
        width, height = whole(at(row, "width")), whole(at(row, "height"))
        language = language_code(text(at(row, "iso_639_1")) or "")
        score = decimal(at(row, "vote_average"))
        return RemotePicture(image_type, SOURCE, url, preview, width, height, language, score)

    def _roles(self, billed: list[dict[str, Any]], credit_type: CreditType) -> list[Role]:
        return [
            Role(
                name,
                credit_type,
                joined(part.get("character") for part in (row, *rows(row, "roles"))),
                str(whole(row.get("id")) or ""),
                self._picture("profile", row.get("profile_path")),
            )
            for row in sorted(billed, key=lambda row: whole(row.get("order")) or 0)[:MAX_CAST]
            for name in names([row.get("name")])
        ]


def _released(row: dict[str, Any]) -> str | None:
    keys = ("release_date", "first_air_date", "air_date", "birthday")
    return parse_date(next(iter(names(map(row.get, keys))), None))


def _candidates(results: list[dict[str, Any]]) -> list[Candidate]:
    return [
        Candidate(
            str(row["id"]),
            titles,
            year_of(_released(row)),
            renown=whole(row.get("vote_count")) or 0,
            note=text(row.get("overview")),
        )
        for row in results
        if whole(row.get("id"))
        if (titles := names(map(row.get, ("title", "name", "original_title", "original_name"))))
    ]


def _text(row: dict[str, Any], language: Language, page: str, country: str = "") -> Text:
    title = next(iter(names([row.get("title"), row.get("name")])), None)
    return Text(
        SOURCE,
        page,
        language.code,
        None if "episode_number" in row and _UNTITLED.fullmatch(title or "") else title,
        text(row.get("overview") or row.get("biography")),
        text(row.get("tagline")),
        _released(row),
        names(genre.get("name") for genre in rows(row, "genres")) or None,
        _age_rating(row, country),
        text(at(row, "belongs_to_collection", "name")),
        {key: value for key, value in _details(row).items() if value is not None} or None,
    )


def _names_of(listed: list[dict[str, Any]]) -> str | None:
    return joined(row.get("name") for row in listed)


def _age_rating(reply: dict[str, Any], country: str) -> str | None:
    ratings = names(
        value
        for row in rows(reply, "release_dates", "results")
        + rows(reply, "content_ratings", "results")
        if row.get("iso_3166_1") == country
        for value in (
            row.get("rating"),
            *(r.get("certification") for r in rows(row, "release_dates")),
        )
    )
    return next(iter(ratings), None)


def _details(reply: dict[str, Any]) -> dict[str, Any]:
    votes = whole(reply.get("vote_count"))
    trailers = [row for row in rows(reply, "videos", "results") if row.get("type") == "Trailer"]
    trailer = max(trailers, key=lambda row: bool(row.get("official")), default={})
    keywords = rows(reply, "keywords", "keywords") + rows(reply, "keywords", "results")
    return {
        "vote_average": decimal(reply.get("vote_average")) if votes != 0 else None,
        "vote_count": votes,
        "runtime": whole(reply.get("runtime")) or None,
        "status": text(reply.get("status")),
        "homepage": text(reply.get("homepage")),
        "studios": _names_of(rows(reply, "production_companies")),
        "networks": _names_of(rows(reply, "networks")),
        "origin_country": joined(values_at(reply, "origin_country")),
        "keywords": _names_of(keywords),
        "trailer_key": text(trailer.get("key")),
        "trailer_site": text(trailer.get("site")),
    }


def _seasons_on_air(show: dict[str, Any], first: str, last: str) -> list[int]:
    starts = sorted(
        (start, number)
        for row in rows(show, "seasons")
        if (start := _released(row)) and (number := whole(row.get("season_number")))
    )
    running = [number for start, number in starts if start <= first][-1:]
    return running + [number for start, number in starts if first < start <= last]
