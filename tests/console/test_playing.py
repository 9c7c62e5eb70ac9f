"""Where the players in the page are told to start."""

from ister.catalog.models import Line
from ister.playback.positions import save_position
from tests.console.conftest import item
from tests.support import media
from tests.support.catalog import scan


def cue_of(visitor, played):
    return visitor.client.get(f"/items/{played.pk}/play?as=cue").json()


def test_a_film_left_early_in_its_second_part_goes_on_there(owner, admin, tmp_path):
    for part in (1, 2):
        media.write_video(tmp_path / f"Long (2001)/Long (2001) cd{part}.mkv", seconds=8)
    scan(tmp_path, "movie")
    film = item(kind="movie")
    first, second = film.links.order_by("part").values_list("file", flat=True)
    save_position(admin, film.pk, 8000, file_id=first)
    cue = cue_of(owner, film)
    assert (cue["file_id"], cue["start_ms"]) == (second, 0)


def test_an_older_tab_follows_a_book_to_the_chapter_after_a_finished_one(owner, admin, tmp_path):
    for number in (1, 2, 3):
        media.write_audio(tmp_path / f"Ann/Weirs/0{number}.mp3", seconds=2)
    scan(tmp_path, "book")
    first, second, third = (item(kind="chapter", number=number) for number in (1, 2, 3))
    since = cue_of(owner, first)["since"]

    def newer(chapter):
        return owner.client.get(f"/items/{chapter.pk}/progress", {"since": since}).json()

    assert "url" not in newer(first)
    save_position(admin, second.pk, 2000)
    assert newer(first)["url"] == f"/items/{third.pk}/play"
    assert "url" not in newer(third)


def test_a_plain_sound_file_plays_in_the_queue_of_its_folder_or_playlist(owner, tmp_path):
    for name in ("memo 10.mp3", "memo 2.mp3", "memo 1.mp3", "Below/other.mp3"):
        media.write_audio(tmp_path / name)
    media.write_video(tmp_path / "memo 3.mp4")
    media.write_bytes(tmp_path / "memo 4.mp3", b"no sound" * 99)
    media.write_bytes(tmp_path / "Mix.m3u", b"memo 2.mp3\nmemo 3.mp4\nBelow/other.mp3\n")
    directory = scan(tmp_path, "folder")

    def queue_from(title):
        [url] = owner.page.xpath("//main//a[@data-play][.=$title]/@href", title=title)
        queue = owner.client.get(url, {"as": "queue"}).json()
        cues = [owner.client.get(one["url"], {"as": "cue"}).json() for one in queue["entries"]]
        return [cue["title"] for cue in cues], queue["index"]

    owner.open(f"/libraries/{directory.library_id}/folders")
    assert queue_from("memo 2.mp3") == (["memo 1.mp3", "memo 2.mp3", "memo 10.mp3"], 1)
    owner.open(owner.page.xpath("//main//a[starts-with(., 'Mix')]/@href")[0])
    assert queue_from(Line.objects.latest("position").title) == (["memo 2.mp3", "other.mp3"], 1)
