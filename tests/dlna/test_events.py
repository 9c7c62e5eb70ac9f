"""Subscriptions, and the events that they bring."""

import queue
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from dlna.upnp import gena
from dlna.upnp.services import CONTENT_DIRECTORY
from tests.dlna.conftest import empty_library
from tests.dlna.soap import outputs
from tests.support.catalog import mark_changed
from tests.support.installation import wait_until

EVENTS = CONTENT_DIRECTORY.events_path


@contextmanager
def subscriber(answering):
    received = queue.Queue()

    class Handler(BaseHTTPRequestHandler):
        def do_NOTIFY(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            received.put(
                (self.headers["SID"], self.headers["SEQ"], outputs(body)["SystemUpdateID"])
            )
            answering.wait(20)
            self.send_response(500 if self.path == "/failing" else 200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{listener.server_port}", received
        finally:
            listener.shutdown()


def test_events(dlna, monkeypatch):
    monkeypatch.setattr(gena, "MERGE_WINDOW_S", 0.01)
    answering = threading.Event()
    library = empty_library()
    tv = dlna.connect()

    def ask(method="SUBSCRIBE", **headers):
        return tv.fetch(EVENTS, headers, method)

    def update_id():
        return tv.call("GetSystemUpdateID")["Id"]

    with subscriber(answering) as (url, received):
        new = {"NT": "upnp:event", "CALLBACK": f"<{url}/>"}
        reply = ask(**new, TIMEOUT="Second-infinite")
        sid = reply.headers["SID"]
        assert reply.headers["TIMEOUT"] == "Second-1800"
        assert received.get(timeout=20) == (sid, "0", update_id())
        before = update_id()
        # The changes that come while an event is under way make one further event.
        for step in 1, 2:
            mark_changed(library.pk)
            wait_until(lambda step=step: int(update_id()) == int(before) + step)
        answering.set()
        assert received.get(timeout=20) == (sid, "1", update_id())

        assert ask(SID=sid, TIMEOUT="Second-60").headers["TIMEOUT"] == "Second-60"
        assert ask(SID=sid, **new).status == 400
        assert ask(**new | {"NT": "other"}).status == 412
        assert ask(**new | {"CALLBACK": f"<{url.replace('0.0.1', '0.0.2')}/>"}).status == 412
        assert [ask("UNSUBSCRIBE", SID=sid).status for _ in range(2)] == [200, 412]
        failing = ask(**new | {"CALLBACK": f"<{url}/failing>"}).headers["SID"]
        wait_until(lambda: ask(SID=failing).status == 412)
