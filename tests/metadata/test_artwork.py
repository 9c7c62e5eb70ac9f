"""An admin's choice of pictures."""

import shutil

import pytest

from ister.catalog.models import Item
from metadata.downloads import MAX_PICTURE_BYTES
from tests.api.conftest import Caller
from tests.support.catalog import run
from tests.support.media import picture_bytes, write_picture


@pytest.fixture
def film(providers, enrich, tmp_path):
    providers.film(1, "Heat", 1995)
    posters = [{"file_path": "/other.jpg", "width": 2, "iso_639_1": "nl", "vote_average": 5}]
    providers.routes["/3/movie/1/images"] = {
        "posters": posters,
        "backdrops": [{"file_path": "/b.jpg"}],
    }
    write_picture(tmp_path / "movie/Heat/poster.jpg")
    enrich("movie", "Heat/Heat.mkv")
    return Item.objects.get()


def slot(film):
    return f"target: {{movieId: {film.pk}}}, type: COVER"


def covers(ask, film):
    return ask(f"{{ imageCandidates({slot(film)}) {{ current {{ id source selected }} }} }}")[
        "current"
    ]


def test_a_selection_outlives_a_refresh_and_the_cache(film, providers, admin, data_dir):
    ask = Caller(admin)
    local, downloaded = covers(ask, film)
    assert (local["source"], downloaded["source"]) == ("LOCAL_FILE", "TMDB")
    ask(f"mutation {{ selectImage(imageId: {downloaded['id']}) {{ id }} }}")
    shutil.rmtree(data_dir / "cache/artwork")
    providers.routes["/3/movie/1"]["poster_path"] = "/new.jpg"
    run("refresh", "--force")
    assert covers(ask, film)[:2] == [downloaded | {"selected": True}, local]
    assert ask.http.get(f"/images/{downloaded['id']}/download").status_code == 200
    ask(f"mutation {{ clearSelectedImage({slot(film)}) }}")
    assert covers(ask, film)[0] == local


def test_a_deleted_picture_stays_away(film, admin, tmp_path):
    ask = Caller(admin)
    for image in covers(ask, film):
        assert ask(f"mutation {{ deleteImage(imageId: {image['id']}) }}")
    run("refresh", "--force")
    assert covers(ask, film) == [] and (tmp_path / "movie/Heat/poster.jpg").exists()


def test_only_a_candidate_is_fetched(film, providers, admin, user):
    ask = Caller(admin)
    listing = f"{{ imageCandidates({slot(film)}) {{ remote {{ sourceUri language width }} }} }}"
    url = providers.url("/img/tmdb/w500/other.jpg")
    assert ask(listing)["remote"] == [{"sourceUri": url, "language": "nld", "width": 2}]
    select = 'mutation {{ selectRemoteImage({}, sourceUri: "{}") {{ id source selected }} }}'
    assert ask(select.format(slot(film), url)) == covers(ask, film)[0]
    assert ask.error(select.format(slot(film), providers.url("/img/else")))[0] == "BAD_REQUEST"
    assert providers.count("/img/else") == 0
    assert Caller(user).error(listing)[0] == "FORBIDDEN"


def test_uploads(film, admin, user, data_dir):
    ask, picture = Caller(admin), picture_bytes(format="PNG")

    def upload(body, query=f"type=COVER&movieId={film.pk}", caller=ask):
        return caller.http.post(f"/artwork/upload?{query}", body, "image/png")

    image_id = upload(picture).json()["imageId"]
    run("refresh", "--force")
    assert covers(ask, film)[0] == {"id": image_id, "source": "USER", "selected": True}
    [kept] = (data_dir / "kept").rglob("*.png")
    assert kept.read_bytes() == picture
    assert [
        upload(picture, caller=Caller()).status_code,
        upload(picture, caller=Caller(user)).status_code,
        upload(b"<svg/>").status_code,
        upload(bytes(MAX_PICTURE_BYTES + 1)).status_code,
        upload(picture, "type=COVER").status_code,
        upload(picture, f"type=COVER&showId={film.pk}").status_code,
    ] == [401, 403, 400, 413, 400, 404]
    ask(f"mutation {{ clearSelectedImage({slot(film)}) }}")
    assert covers(ask, film)[0]["source"] == "LOCAL_FILE"
    ask(f"mutation {{ deleteImage(imageId: {image_id}) }}")
    assert not kept.exists()
