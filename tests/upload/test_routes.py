from dataclasses import replace

import pytest
from django.test import Client

from ister.catalog.models import Directory, Library, Node
from ister.jobs.models import Hold
from upload.models import UploadSession

A = "A (2001).mkv"


def test_directories(films, place_at):
    place_at("music")
    feeds = Library.objects.create(name="feeds", type="podcast")
    Directory.objects.create(name="feeds", library=feeds, location="/x", node=films.directory.node)
    assert len(films.client.get("/library-upload/directories").json()) == 2
    library_id = str(films.directory.library_id)
    (found,) = films.client.get(f"/library-upload/directories?libraryId={library_id}").json()
    assert found.pop("freeBytes") > 0
    assert found == {
        "id": str(films.directory.pk),
        "name": films.directory.name,
        "libraryId": library_id,
        "libraryName": "movie",
        "libraryType": "MOVIE",
        "storageKind": "LOCAL",
        "path": str(films.root),
        "nodeName": "test",
        "nodeUrl": films.client.url,
        "writable": True,
    }


def test_bad_plans_are_refused_and_leave_nothing(films, monkeypatch, tmp_path):
    monkeypatch.setenv("ISTER_UPLOAD_MAX_FILES", "2")
    (films.root / "out").symlink_to(tmp_path)
    feeds = Library.objects.create(name="feeds", type="podcast")
    podcasts = Directory.objects.create(name="feeds", library=feeds, node=films.directory.node)
    good = films.plan([A])
    plans = {
        "no JSON": (b"{", 400),
        "no UTF-8": (b'{"directoryId": "\xff"}', 400),
        "nested without end": (b'{"x": ' + b"[" * 100_000, 400),
        "empty": (films.plan([]), 400),
        "too many": (films.plan(["a.mkv", "b.mkv", "c.mkv"]), 400),
        "nothing to send": (films.plan(["a.txt"]), 400),
        "negative size": (good | {"entries": [{"relativePath": A, "size": -1}]}, 400),
        "parent leaves": (good | {"targetParent": "../x"}, 400),
        "parent is absolute": (good | {"targetParent": "/tmp"}, 400),
        "parent is a link out": (good | {"targetParent": "out"}, 400),
        "root has two names": (good | {"rootName": "a/b"}, 400),
        "podcasts": (good | {"directoryId": str(podcasts.pk)}, 400),
        "unknown directory": (good | {"directoryId": "x"}, 404),
        "no room": (good | {"entries": [{"relativePath": A, "size": 2**53}]}, 507),
    }
    replies = {name: films.post("sessions", body) for name, (body, _) in plans.items()}
    assert {n: r.json()["status"] for n, r in replies.items()} == {n: plans[n][1] for n in plans}
    assert (films.tree(), UploadSession.objects.count(), Hold.objects.count()) == (["out"], 0, 0)


def test_unknown_ids(films):
    one, other = films.start([A]), films.start(["B.mkv"])
    assert films.client.get("/library-upload/sessions/x").status == 404
    assert films.post(f"{one.route}/files/{other.ids['B.mkv']}/complete").status == 404
    assert films.post(f"{one.route}/files/{'9' * 30}/chunk?offset=0", b"x").status == 404


@pytest.mark.parametrize("prefix", ["", "/ister"])
@pytest.mark.parametrize("length", [1, 2**24])
def test_the_caller_is_checked_before_the_body(films, user, length, prefix):
    upload = films.start([A])
    for token, status in (("", b"401"), (films.client.as_user(user).token, b"403")):
        headers = {"Authorization": f"Bearer {token}", "Expect": "100-continue"}
        headers["X-Forwarded-Prefix"] = prefix
        with upload.begin_chunk(A, 0, length, headers, prefix) as connection:
            assert connection.recv(4096).split()[1] == status


def test_a_token_in_the_url_does_not_count(films):
    anonymous = replace(films.client, token=None)
    assert anonymous.get(f"/library-upload/directories?token={films.client.token}").status == 401


def test_a_cookie_needs_the_csrf_header(films, admin):
    upload = films.start({A: b"a=b"})
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(admin)
    browser.cookies["csrftoken"] = secret = "s" * 32
    route = f"/library-upload/{upload.route}/files/{upload.ids[A]}/chunk?offset=0"
    form = "application/x-www-form-urlencoded"
    assert browser.get("/library-upload/directories").status_code == 200
    assert browser.post(route, f"csrfmiddlewaretoken={secret}", form).status_code == 403
    assert browser.post(route, "a=b", form, headers={"X-CSRFToken": secret}).status_code == 200
    assert upload.complete(A).status == 200
    assert (films.root / A).read_bytes() == b"a=b"


def test_a_chunk_needs_a_length(films):
    upload = films.start([A])
    with upload.begin_chunk(A, 0, None, {"Transfer-Encoding": "chunked"}) as connection:
        connection.sendall(b"1\r\nx\r\n0\r\n\r\n")
        assert connection.recv(4096).split()[1] == b"411"


def test_another_node_previews_and_does_not_write(films):
    upload = films.start([A])
    owner = Node.objects.create(name="attic", url="http://127.0.0.1:9")
    Directory.objects.filter(pk=films.directory.pk).update(node=owner)
    (found,) = films.client.get("/library-upload/directories").json()
    assert (found["nodeUrl"], found["writable"], "freeBytes" in found) == (owner.url, True, False)
    assert films.preview([A])["entries"][0]["status"] == "BUSY"
    replies = [upload.chunk(A, 0, b"x"), upload.complete(A), upload.abort()]
    assert {r.status for r in (*replies, films.post("sessions", films.plan(["B.mkv"])))} == {421}


def test_directories_that_take_nothing(films, monkeypatch):
    (films.root / ".ister-upload").write_bytes(b"")
    assert films.post("sessions", films.plan([A])).status == 503
    assert not UploadSession.objects.exists() and not Hold.objects.exists()
    (films.root / ".ister-upload").unlink()
    films.root.rmdir()
    assert films.post("sessions", films.plan([A])).status == 503
    assert not films.root.exists()
    Directory.objects.filter(pk=films.directory.pk).update(kind="ftp")
    assert films.post("sessions", films.plan([A])).status == 409
    monkeypatch.setenv("ISTER_UPLOAD_ENABLED", "false")
    assert films.post("preview", films.plan([A])).status == 503


def test_sessions_are_bounded(films):
    first, _ = films.start([A]), films.start(["B.mkv"])
    refused = films.post("sessions", films.plan(["C.mkv"]))
    assert (refused.status, refused.headers["Retry-After"]) == (429, "2")
    first.abort()
    assert films.post("sessions", films.plan(["C.mkv"])).status == 200


def test_the_description_has_every_route(films):
    description = films.client.get("/library-upload/openapi.json").json()
    file = "sessions/{session}/files/{file}"
    assert {p.removeprefix("/library-upload/"): [*o] for p, o in description["paths"].items()} == {
        **{path: ["get"] for path in ("directories", "sessions/{session}")},
        **{path: ["post"] for path in ("preview", "sessions", "sessions/{session}/abort")},
        **{f"sessions/{{session}}/{step}": ["post"] for step in ("resume", "batch")},
        **{path: ["post"] for path in (f"{file}/chunk", f"{file}/complete")},
    }
    ack = description["components"]["schemas"]["Ack"]
    assert ack["required"] == ["fileId", "receivedBytes", "status"]
