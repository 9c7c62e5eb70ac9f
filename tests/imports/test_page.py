import threading

import pytest
from playwright.sync_api import expect

from tests.console.conftest import MARKUP, Visitor
from tests.imports.conftest import FILMS, everything, plays
from tests.imports.jellyfin import PASSWORD, played
from tests.support.browser import browser, page  # noqa: F401


@pytest.fixture(autouse=True)
def no_earlier_import(monkeypatch):
    monkeypatch.setattr("ister.console.importing._latest", None)


def test_a_dry_run_and_then_the_import(server, page, jellyfin, films, admin, user, caplog):  # noqa: F811
    jellyfin.add("Movie", "Salt", {"guest": played(5)})
    jellyfin.add("Movie", MARKUP, {"guest": played()})
    may_answer = threading.Event()
    jellyfin.routes["/Items"] = lambda seen: may_answer.wait(30) and jellyfin.reply(seen)
    page.goto(f"http://127.0.0.1:{server.port}/import")
    page.locator("[name=username]").fill("admin")
    page.locator("[name=password]").fill("admin's password")
    page.keyboard.press("Enter")
    page.get_by_label("Its address").fill(jellyfin.url())
    page.get_by_label("User there").fill("guest")
    page.get_by_label("Users with another name here").fill("guest = user")

    def send(button, password):
        page.get_by_label("Password or API key").fill(password)
        page.get_by_role("button", name=button, exact=True).click()

    main = page.locator("main")
    send("Dry run", "wrong")
    expect(main).to_contain_text("refused the name or the password")
    send("Dry run", PASSWORD)
    expect(main.get_by_role("progressbar")).to_be_visible()
    send("Import", PASSWORD)
    expect(main).to_contain_text("An import is running")
    may_answer.set()
    expect(main).to_contain_text("1 play; 1 left out.")
    page.get_by_text("What is left out").click()
    expect(page.get_by_text(MARKUP)).to_be_visible()
    assert plays(user, FILMS[0]) == []
    send("Import", PASSWORD)
    expect(main).to_contain_text("The import has ended")
    assert plays(user, FILMS[0]) == [(5, True)]
    with page.expect_download() as download:
        page.get_by_text("Download the whole report").click()
    assert "user: came: Salt: 1 play" in download.value.path().read_text()
    assert "größer" not in f"{page.content()} {caplog.text} {everything()}"


def test_the_form_refuses_without_showing_a_password(admin, user):
    visitor = Visitor(admin)
    visitor.open("/import")
    said = visitor.press("Dry run", address="ann:hunter2@nas:8096", mapped="ann=nobody")
    assert "Leave the name and the password out" in said and "No user is named 'nobody'" in said
    assert "hunter2" not in visitor.html
    paths = ("/import", "/import/status", "/import/report")
    assert {Visitor(user).client.get(path).status_code for path in paths} == {403}
