"""Fills an installation with all that people store, by means that every release has."""

import json

from tests.podcasts import feeds
from tests.support.client import Client
from tests.support.installation import wait_until
from tests.support.media import picture_bytes, write_audio, write_bytes, write_epub, write_video
from tests.support.stand_ins import WebStandIn

USERS = ("owner", "ann", "bo")
PASSWORD = "ann's password"
UPLOADED = bytes(range(256)) * 4
SENT_BYTES = 300
HISTORY = "watchStatus { id watched progressInMilliseconds updatedAt }"
STATE = f"""{{
  me {{ id name isAdmin }}
  movies {{ content {{ id title rating contentRating {HISTORY} images {{ id selected }} }} }}
  episodes {{ content {{ id number title {HISTORY} season {{ id number }}
    mediaFile {{ id segments {{ type startInMilliseconds endInMilliseconds }} }} }} }}
  albums {{ content {{ id title rating artist {{ id birthYear }} tracks {{ id playCount }} }} }}
  books {{ content {{ id title watchStatus {{ readingLocation readingProgress }} }} }}
  podcasts {{ content {{ id title feedUrl active episodeOrder }} }}
  playlists {{ id name type filter {{ conditions {{ value }} }} items {{ track {{ id title }} }} }}
  savedViews {{ id name }}
  userSettings {{ preferredAudioLanguages autoSkipIntro }}
  playbackSharingSettings {{ nowPlayingScope controlScope }}
  myDevices {{ deviceId name }}
  jazz: tracks(filter: {{
    match: ALL, conditions: [{{field: GENRE, operator: EQUALS, value: "jazz"}}]
  }}) {{ content {{ title metadata {{ genre }} }} }}
  search(term: "corrected") {{ __typename }}
}}"""
# What has no route or command in the first release.
EDITS = """
from metadata.editing import edit_fields
edit_fields(Item.objects.get(title="Up"), {"title": "Up, corrected", "genre": "Crime, Drama"})
edit_fields(Item.objects.get(title="Ann"), {"released": "1960"})
Item.objects.create(pk=9000, kind="person", key="gone").delete()
"""
JAZZ = '{match: ALL, conditions: [{field: GENRE, operator: EQUALS, value: "jazz"}]}'


def write_media(media):
    write_video(media / "Movies/Up (2009).mkv")
    for part in (1, 2):
        write_video(media / f"Movies/Epic (1960)/Epic (1960) cd{part}.mkv", seconds=part)
    for name in ("S02E01", "S00E01"):
        write_video(media / f"TV/Harbour/Harbour {name}.mkv", seconds=2)
    for title, genre in (("Ebb", "Jazz"), ("Flow", "Pop")):
        tags = {"title": title, "genre": genre, "artist": "Ann", "album": "Sea"}
        write_audio(media / f"Music/Ann/Sea/{title}.flac", **tags)
    write_epub(media / "Books/Bo/Emma.epub", title="Emma")
    chapters = ((0, "One"), (10, "Two"))
    write_audio(media / "Books/Bo/Pier/Pier.m4b", seconds=40, chapters=chapters)
    write_bytes(media / "Games/snes/Saga.sfc", b"rom")


class Household:
    """Ann is granted the closed library of films, and Bo is not."""

    def __init__(self, ister, media):
        self.media = media
        write_media(media)
        ister.env["ISTER_UPLOAD_KEEP_FREE_MIB"] = "0"
        ister.run("scan", media)
        self.files = {row["path"].rpartition("/")[2]: row for row in ister.files()}
        ister.run("shell", "-c", EDITS)
        ister.run("marks", "set", self.files["Harbour S02E01.mkv"]["id"], "intro", "0.1", "0.9")
        ister.run("user", "add", "ann", "--password-stdin", stdin=PASSWORD)
        ister.run("user", "add", "bo")
        self.owner = ister.serve()
        self.port = self.owner.port
        self.ann, self.bo = (
            Client(self.port, ister.run("user", "token", name).stdout.strip()) for name in USERS[1:]
        )
        libraries = map(json.loads, ister.run("library", "list", "--json").stdout.splitlines())
        self.libraries = {library["name"]: library["id"] for library in libraries}
        self._administer()
        self._subscribe()
        self._play()
        self._collect()
        self.uploads = [self._begin_upload(name) for name in ("snes/A.sfc", "snes/B.sfc")]

    def item(self, file_name):
        return self.files[file_name]["item_id"]

    def query(self, more=""):
        """Return the query for all that is stored, with more fields if given."""
        libraries = "".join(
            f"{name}: libraryById(id: {library_id}) {{ name visibleToAll }} "
            for name, library_id in self.libraries.items()
        )
        episodes = f"podcastEpisodes(podcastId: {self.podcast}) {{ content {{ id {HISTORY} }} }}"
        return f"{STATE.removesuffix('}')} {libraries} {episodes} {more} }}"

    def state(self, more=""):
        """Return what each user sees."""
        return {name: getattr(self, name).graphql(self.query(more)) for name in USERS}

    def _administer(self):
        films, ann = self.libraries["Movies"], self.ann.graphql("{ me { id } }")["me"]["id"]
        self.owner.graphql(f"""mutation {{
            setLibraryVisibleToAll(libraryId: {films}, visibleToAll: false)
            setUserLibraryAccess(userId: {ann}, libraryId: {films}, granted: true) }}""")
        route = f"/artwork/upload?type=COVER&movieId={self.item('Up (2009).mkv')}"
        self.cover = self.owner.post(route, picture_bytes()).json()["imageId"]

    def _subscribe(self):
        sound = write_audio(self.media.parent / "talk.mp3").read_bytes()
        with WebStandIn({"/feed": feeds.rss(feeds.item(1)), "/1.mp3": sound}) as host:
            subscribing = (
                f'mutation {{ subscribePodcast(feedUrl: "{host.url("/feed")}") {{ id }} }}'
            )
            self.podcast = self.owner.graphql(subscribing)["subscribePodcast"]["id"]
            listing = (
                f"podcastEpisodes(podcastId: {self.podcast}) {{ content {{ id downloaded }} }}"
            )

            def downloaded():
                episodes = self.owner.graphql(f"{{ {listing} }}")["podcastEpisodes"]["content"]
                return [episode["id"] for episode in episodes if episode["downloaded"]]

            [self.talk] = wait_until(downloaded)

    def _play(self):
        self.ann.graphql(f"""mutation {{
            film: markPlayed(mediaType: MOVIE, mediaId: {self.item("Up (2009).mkv")}) {{ id }}
            song: markPlayed(mediaType: TRACK, mediaId: {self.item("Ebb.flac")}) {{ id }}
            talk: markPlayed(mediaType: PODCAST_EPISODE, mediaId: {self.talk}) {{ id }}
            updateReadingProgress(bookId: {self.item("Emma.epub")}, location: "p. 7", progress: 0.5)
            {{ id }} }}""")
        self.bo.graphql(f"""mutation {{
            markPlayed(mediaType: EPISODE, mediaId: {self.item("Harbour S02E01.mkv")}) {{ id }}
            registerDevice(deviceId: "tv", name: "Lounge", platform: ANDROID_TV) {{ name }} }}""")

    def _collect(self):
        music = self.libraries["Music"]
        made = self.ann.graphql(f"""mutation {{
            film: setRating(mediaType: MOVIE, mediaId: {self.item("Up (2009).mkv")}, rating: 9)
            album: setRating(
                mediaType: ALBUM, mediaId: {self.files["Ebb.flac"]["album_id"]}, rating: 4)
            mine: createPlaylist(input: {{name: "Mine", libraryId: {music}, type: MANUAL}}) {{ id }}
            smart: createPlaylist(input: {{name: "Jazz", libraryId: {music}, type: SMART,
                filterKind: TRACK, filter: {JAZZ}}}) {{ id }}
            createSavedView(input: {{name: "Jazz", kind: ALBUM, filter: {JAZZ}}}) {{ id }}
            setPodcastEpisodeOrder(podcastId: {self.podcast}, order: ASCENDING)
            updatePlaybackSharingSettings(input: {{nowPlayingScope: PRIVATE, controlScope: PRIVATE,
                nowPlayingAllowedUserIds: [], controlAllowedUserIds: []}}) {{ controlScope }}
            updateUserSettings(input: {{preferredAudioLanguages: ["nl"], directPlay: true,
                preferredSubtitleLanguages: [], transcode: true, autoSkipIntro: true}})
            {{ directPlay }} }}""")
        for name in ("Flow.flac", "Ebb.flac"):
            self.ann.graphql(f"""mutation {{ addPlaylistItem(
                playlistId: {made["mine"]["id"]}, mediaId: {self.item(name)}) {{ id }} }}""")

    def _begin_upload(self, path):
        listing = f"/library-upload/directories?libraryId={self.libraries['Games']}"
        [directory] = self.owner.get(listing).json()
        entries = [{"relativePath": path, "size": len(UPLOADED)}]
        plan = {"directoryId": directory["id"], "entries": entries}
        session = self.owner.post("/library-upload/sessions", plan).json()
        route = f"/library-upload/sessions/{session['sessionId']}"
        chunk = f"{route}/files/{session['files'][0]['fileId']}/chunk?offset=0"
        assert self.owner.post(chunk, UPLOADED[:SENT_BYTES]).status == 200
        return route

    def finish_upload(self):
        """Send the rest of one upload, and return the bytes that arrive in the library."""
        route = self.uploads.pop()
        [file] = self.owner.get(route).json()["files"]
        assert file["receivedBytes"] == SENT_BYTES
        route += f"/files/{file['fileId']}"
        rest = self.owner.post(f"{route}/chunk?offset={SENT_BYTES}", UPLOADED[SENT_BYTES:])
        assert (rest.status, self.owner.post(f"{route}/complete").status) == (200, 200)
        return (self.media / "Games" / file["relativePath"]).read_bytes()
