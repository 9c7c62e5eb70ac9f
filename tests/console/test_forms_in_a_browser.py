"""Older tabs, second sendings and pages that follow work, in Chromium."""

import shutil

import pytest

from ister.accounts.models import ApiToken, User
from ister.catalog.models import Library, Playlist
from ister.console import first_run
from ister.playback import playlists
from ister.playback.saved_views import Definition
from tests.console.conftest import item
from tests.console.test_in_a_browser import tab, visit  # noqa: F401
from tests.support import media
from tests.support.browser import browser  # noqa: F401
from tests.support.catalog import run

SEND_TWICE = """async (button) => {
  const body = new URLSearchParams(new FormData(button.form, button));
  const url = button.getAttribute("formaction") ?? button.form.getAttribute("action") ?? "";
  await fetch(url, { method: "POST", body, redirect: "manual", credentials: "same-origin" });
  button.click();
}"""


def button(page, name):
    return page.locator("main").get_by_role("button", name=name, exact=True).first


def press(page, name):
    """Return the notice of the page that follows."""
    page.evaluate("document.querySelector('main > [role=status]')?.remove()")
    button(page, name).click()
    return page.locator("main > [role=status]").inner_text()


def change(page, label, value):
    field = page.get_by_label(label, exact=True)
    field.set_checked(value) if isinstance(value, bool) else field.fill(value)


def test_an_older_tab_changes_only_its_own_edits(visit, server, tab, admin, user, films):  # noqa: F811
    listed = playlists.create_playlist(admin, Definition("Mine", films.library_id), smart=False)
    edits = {
        f"/libraries/{films.library_id}/manage": (
            ("Open to every user", False),
            ("Follow links", True),
        ),
        f"/items/{item(title='Salt').pk}/edit": (
            ("Description", "One.\n\nTwo."),
            ("Title", "Pepper"),
        ),
        f"/users/{user.pk}": (("May sign in", False), ("Admin", True)),
        f"/playlists/{listed.pk}": (("Comment", "Ours"), ("Name", "Yours")),
        "/settings": (("Take uploads", False), ("Name of this server", "Den")),
        "/settings/providers": (("Country", "NL"), ("Languages", "nl")),
        "/tvs": (("Show exact file names", True), ("Sort playlists by title", True)),
    }
    older = tab.context.new_page()

    def show(page, url):
        page.goto(url, wait_until="domcontentloaded")
        page.evaluate("document.querySelectorAll('.fold').forEach((fold) => (fold.open = true))")

    for path, both in edits.items():
        url = server.url + path
        for page, edit in zip((tab, older), both, strict=True):
            show(page, url)
            change(page, *edit)
        assert "Saved" in press(tab, "Save") and "Saved" in press(older, "Save"), path
        show(tab, url)
        for label, value in both:
            field = tab.get_by_label(label, exact=True)
            assert (field.is_checked() if isinstance(value, bool) else field.input_value()) == value
        assert press(tab, "Save") == "Nothing was changed.", path


def test_each_tab_of_the_wizard_adds_its_own_folder(visit, tab, films, tmp_path):  # noqa: F811
    visit(f"/add?library={films.library_id}")
    url, other = tab.url, tab.context.new_page()
    for page, name in ((tab, "Cartoons"), (other, "Private")):
        media.write_video(tmp_path / name / "Film (2001).mkv")
        page.goto(url)
        change(page, "Or type a location", str(tmp_path / name))
        button(page, "Continue").click()
        page.get_by_text("Film: Film · 2001").wait_for()
    button(tab, "Add and scan").evaluate(SEND_TWICE)
    tab.get_by_text("Added the folder Cartoons to Films").wait_for()
    assert films.library.directories.last().location == str(tmp_path / "Cartoons")
    assert films.library.directories.count() == 2


def test_a_form_that_is_sent_twice_acts_once(visit, tab, user, films):  # noqa: F811
    tab.on("dialog", lambda dialog: dialog.accept())
    forms = [
        ("/users", {"Name": "Gran", "Password": "long enough"}, "Add user", "Added Gran"),
        (f"/users/{user.pk}", {}, "Remove this user", "Removed"),
        (f"/libraries/{films.library_id}/remove", {}, "Remove", "Removed Films"),
    ]
    visit(f"/items/{item(title='Salt').pk}/playlists")
    tab.locator("main [name=name]").fill("Mine")
    tab.locator("main form:has([name=name]) button").evaluate(SEND_TWICE)
    tab.get_by_text("Added Salt to Mine").wait_for()
    assert Playlist.objects.count() == 1
    for path, typed, name, notice in forms:
        visit(path)
        for label, value in typed.items():
            change(tab, label, value)
        button(tab, name).evaluate(SEND_TWICE)
        tab.locator("main > [role=status]").get_by_text(notice).wait_for()
    visit("/account")
    tab.locator("main [name=label]").fill("Script")
    button(tab, "Make a token").evaluate(SEND_TWICE)
    tab.locator("#new-token").wait_for()
    tab.reload()
    assert (ApiToken.objects.count(), User.objects.count(), Library.objects.count()) == (1, 2, 0)


def test_a_double_click_makes_the_first_admin_and_signs_them_in(server, tab, capsys):  # noqa: F811
    first_run.announce(server.url)
    tab.goto(capsys.readouterr().out.split()[-1])
    for label in ("Your name", "Password", "Password again"):
        change(tab, label, "eight or more")
    cookies = tab.context.cookies()
    with tab.expect_response(lambda reply: reply.request.method == "POST"):
        button(tab, "Create the account").evaluate(SEND_TWICE.replace("button.click();", ""))
    tab.context.clear_cookies()  # The second click drops the first answer.
    tab.context.add_cookies(cookies)
    button(tab, "Create the account").click()
    tab.get_by_role("heading", name="Where is your media?").wait_for()


@pytest.mark.parametrize("path", ["/libraries/{}", "/problems"])
def test_a_page_follows_a_scan_and_keeps_what_was_typed(visit, tab, films, tmp_path, path):  # noqa: F811
    visit(path.format(films.library_id))
    typed = tab.locator("#sidebar [name=q]" if "lib" in path else "#file-name")
    typed.fill("half a wo")
    shutil.copy(tmp_path / "Films/Salt (1994)/Salt (1994).mkv", tmp_path / "Films/Heat (1995).mkv")
    media.write_bytes(tmp_path / "Films/Empty.mkv", b"")
    run("scan", "--quick")
    tab.get_by_text("Heat" if "lib" in path else "Empty files").first.wait_for()
    assert typed.input_value() == "half a wo"


def test_a_page_that_refreshes_itself_leaves_a_notice_for_the_next_one(visit, tab, films):  # noqa: F811
    visit(f"/libraries/{films.library_id}/manage")
    change(tab, "Follow links", True)
    # The refresh comes between the form and the page that follows it.
    with tab.expect_response(lambda reply: (reply.url, reply.status) == (tab.url, 200)):
        button(tab, "Save").evaluate(SEND_TWICE.replace("button.click();", ""))
    tab.reload()
    assert "Saved" in tab.locator("main > [role=status]").inner_text(timeout=5000)
