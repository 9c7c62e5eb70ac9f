"""Health and metrics."""

from django.db import OperationalError
from django.db.backends.utils import CursorWrapper
from prometheus_client.parser import text_string_to_metric_families

from tests.support.catalog import scan
from tests.support.media import write_video


def test_metrics_are_for_admins_and_health_for_all(server, admin, user, tmp_path):
    write_video(tmp_path / "Up (2009).mkv")
    scan(tmp_path, "movie", 'My "films"')
    assert server.get("/health").json() == {"status": "ok"}
    assert [c.get("/metrics").status for c in (server, server.as_user(user))] == [401, 403]
    text = server.as_user(admin).get("/metrics").body.decode()
    samples = {f.name: f.samples for f in text_string_to_metric_families(text)}
    assert [(s.labels, s.value) for s in samples["ister_files"]] == [
        ({"library": 'My "films"', "state": "ok"}, 1)
    ]
    assert {s.labels["stage"]: s.value for s in samples["ister_jobs_running"]}["walk"] == 0


def test_without_its_database_the_server_asks_programs_to_come_back(server, admin, monkeypatch):
    def refuse(*arguments):
        raise OperationalError("connection refused")

    client = server.as_user(admin)
    with monkeypatch.context() as patch:
        patch.setattr(CursorWrapper, "_execute", refuse)
        assert client.get("/health").status == 503
        for path in ("/metrics", "/graphql?query={me{name}}", "/mediaFile/1/download"):
            reply = client.get(path)
            assert (reply.status, reply.headers["Retry-After"]) == (503, "5")
            assert "database" in reply.json()["detail"]
    assert client.get("/health").status == 200
