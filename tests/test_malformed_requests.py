import logging
import socket

from tests.support.live import live_front


def test_a_malformed_request_is_refused_and_not_quoted_in_the_log(db, caplog):
    with live_front() as client, socket.create_connection(("127.0.0.1", client.port)) as link:
        link.sendall(b"GET /health HTTP/1.1\r\nCookie private-value\r\n\r\n")
        assert b" 400 " in link.recv(100)
    assert not caplog.records


def test_a_failure_of_the_server_is_still_logged(caplog):
    logging.getLogger("aiohttp.server").error("Failed", exc_info=ValueError("the cause"))
    assert "the cause" in caplog.text
