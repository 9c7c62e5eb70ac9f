"""A port that another media server holds."""

import socket

from ister.checks import current_alerts
from tests.console.conftest import Visitor
from tests.dlna.conftest import PORT, is_listening
from tests.support.catalog import scan
from tests.support.installation import wait_until
from tests.support.media import write_video


def test_a_taken_port_shows_until_it_is_free(dlna, admin, tmp_path):
    write_video(tmp_path / "Film.mkv")
    library, owner = scan(tmp_path, "movie").library, Visitor(admin)
    with socket.create_server(("127.0.0.1", PORT)):
        dlna.start()
        owner.open("/tvs")
        text = owner.press("Save", shared=[library.pk])
        assert "TVs get nothing yet" in text and "Cannot listen" in text
        assert "shared with" not in text
        assert "TVs cannot reach this server" in owner.open("/")
    wait_until(lambda: is_listening() and not current_alerts(), 20)
