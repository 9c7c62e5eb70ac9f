"""What a signed-in browser can do, and what a book cannot do to it."""

import pytest
from django.test import Client

from ister.media.facts import Facts
from tests.support import media
from tests.support.browser import browser, page  # noqa: F401


@pytest.fixture
def signed_in(page, server, user):  # noqa: F811
    session = Client()
    session.force_login(user)
    cookie = {"name": "ister_session", "value": session.session.session_key, "url": server.url}
    page.context.add_cookies([cookie])
    return page


def test_graphiql_runs_a_query_with_the_session(signed_in, server, shelf):
    library = shelf("music").library
    signed_in.goto(f"{server.url}/graphql")
    signed_in.wait_for_selector(".graphiql-query-editor .CodeMirror")
    signed_in.click(".graphiql-execute-button")
    signed_in.wait_for_selector(f".result-window >> text={library.name}")


def test_a_books_scripts_do_not_run(signed_in, server, shelf, tmp_path):
    script = "document.title = 'ran'"
    chapter = f"<title>calm</title><script>{script}</script><script src='a.js'></script>"
    media.write_zip(tmp_path / "a.epub", {"a.html": chapter, "a.js": script})
    file = shelf("book", tmp_path).file("a.epub", facts=Facts(format="epub"))
    signed_in.goto(f"{server.url}/epub/{file.pk}/resource/a.html")
    assert signed_in.title() == "calm"
