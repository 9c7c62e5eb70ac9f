"""One loopback server that answers for every provider, in their documented shapes."""

import json

from tests.support.media import picture_bytes
from tests.support.stand_ins import Answer, WebStandIn

PATHS = {
    "TMDB": "/3",
    "TMDB_IMAGE": "/img/tmdb",
    "MUSICBRAINZ": "/ws/2",
    "COVER_ART": "/img/caa",
    "OPEN_LIBRARY": "/ol",
    "OPEN_LIBRARY_COVERS": "/img/ol",
    "WIKIDATA": "/wd",
    "WIKIPEDIA": "/wp/{language}",
    "STEAM": "/img/steam",
}
NOT_FOUND = Answer(json.dumps({"success": False, "status_code": 34}).encode(), 404)
EMPTY_SEARCHES = {
    "/3/search/movie": {"page": 1, "results": [], "total_pages": 1},
    "/3/search/tv": {"page": 1, "results": [], "total_pages": 1},
    "/ws/2/artist": {"count": 0, "artists": []},
    "/ws/2/release-group": {"count": 0, "release-groups": []},
    "/ol/search.json": {"numFound": 0, "docs": []},
    "/ol/search/authors.json": {"numFound": 0, "docs": []},
    "/wd/w/api.php": {"search": []},
}
PICTURE = picture_bytes()


class Providers(WebStandIn):
    def __init__(self):
        super().__init__(EMPTY_SEARCHES | {"*": self._otherwise})
        self.image = PICTURE
        self._listed = {"movie": [], "tv": []}

    @property
    def environment(self):
        urls = {f"ISTER_{name}_URL": self.url(path) for name, path in PATHS.items()}
        return urls | {"ISTER_OFFLINE": "0", "ISTER_TMDB_TOKEN": "secret-token"}

    def calls(self, start="/3/"):
        return [seen for seen in self.seen if seen.path.startswith(start)]

    def film(self, tmdb_id, title, year, **more):
        record = {"id": tmdb_id, "title": title, "release_date": f"{year}-05-01"}
        self._add("movie", record | {"overview": f"About {title}."} | more)

    def show(self, tmdb_id, name, seasons=1, episodes=2, **more):
        record = {"id": tmdb_id, "name": name, "first_air_date": "2019-01-01"}
        listed = [
            {"season_number": n, "air_date": f"{2018 + n}-01-01"} for n in range(1, seasons + 1)
        ]
        self._add("tv", record | {"seasons": listed} | more)
        for season in range(1, seasons + 1):
            self.routes[f"/3/tv/{tmdb_id}/season/{season}"] = lambda seen, season=season: {
                "name": f"Season {season}",
                "episodes": [
                    {
                        "episode_number": n,
                        "name": f"{name} {season}.{n} {seen.query['language']}",
                        "air_date": f"{2018 + season}-01-{n:02}",
                        "runtime": 40 + n,
                        "still_path": f"/{tmdb_id}-{season}-{n}.jpg",
                        "guest_stars": [{"id": 900 + n, "name": f"Guest {n}", "character": "Cook"}],
                    }
                    for n in range(1, episodes + 1)
                ],
            }

    def _add(self, path, record):
        record = {"poster_path": f"/{record['id']}.jpg", "vote_count": 10} | record
        self._listed[path].append(record)
        self.routes[f"/3/{path}/{record['id']}"] = record
        self.routes[f"/3/search/{path}"] = lambda seen: {
            "results": [
                one
                for one in self._listed[path]
                if seen.query["query"].lower() in one.get("title", one.get("name")).lower()
            ]
        }

    def _otherwise(self, seen):
        return self.image if seen.path.startswith("/img/") else NOT_FOUND
