"""Limiting users, and app passwords, in the pages."""

from django.test import RequestFactory

from ister.accounts import app_passwords, grants
from ister.accounts.models import User
from ister.accounts.tokens import create_api_token, user_of_api_token
from ister.accounts.visibility import visible_libraries
from tests.api.conftest import Shelf
from tests.console.conftest import Visitor, item

PASSWORD = "eight or more"


def opens_apps(user, password):
    return app_passwords.user_of_password(RequestFactory().get("/"), user.name, password) == user


def seen(owner):
    return [text.strip() for text in owner.page.xpath("//*[@id='seen']//li/span/text()")]


def test_a_user_is_added_with_limits_and_their_page_lists_what_they_see(owner, films):
    Shelf("music")
    assert "TVs ignore this limit" in owner.open("/users")
    limits = {"sees": "only", "libraries": [films.library_id], "max_age": "0"}
    assert "Added Tim" in owner.press("Add user", name="Tim", password=PASSWORD, **limits)
    tim, page = Visitor(User.objects.get(name="Tim")), owner.path
    assert seen(owner) == ["Films", "0 of 2 titles"]
    Shelf("book")
    salt = f"/items/{item(title='Salt').pk}"
    assert "no such item" in tim.open(salt)
    owner.open(f"{salt}/edit")
    assert "that is age 0" in owner.press("Save", age_rating="G")
    assert "Salt" in tim.open(salt)
    owner.open(page)
    assert seen(owner) == ["Films", "1 of 2 titles"]
    assert "Nothing was changed" in owner.press("Save")
    owner.press("Save", sees="open", max_age="")
    assert len(seen(owner)) == 3


def test_a_refused_limit_adds_nobody(owner):
    owner.open("/users")
    for wrong in ({"max_age": "99"}, {"libraries": ["99"]}):
        owner.press("Add user", name="Tim", password=PASSWORD, **wrong)
        assert owner.page.xpath("//*[@class='wrong']")
    assert not User.objects.filter(name="Tim").exists()


def test_an_older_tab_lifts_no_limit(owner, user):
    kids, horror = Shelf("movie").library, Shelf("movie").library
    grants.set_access(user.pk, horror.pk, granted=True)
    owner.open(f"/users/{user.pk}")
    grants.limit_to(user, [kids])
    grants.set_max_age(user, 6)
    assert "Saved" in owner.press("Save", password=PASSWORD)
    user.refresh_from_db()
    assert (list(visible_libraries(user)), user.max_age) == ([kids], 6)


def test_a_password_reset_offers_to_end_tokens(owner, user):
    token, password = create_api_token(user), app_passwords.create_app_password(user)
    assert "Revoke their API tokens" in owner.open(f"/users/{user.pk}")
    assert "still work" in owner.press("Save", password=PASSWORD)
    assert user_of_api_token(token) and opens_apps(user, password)
    assert "still work" not in owner.press("Save", password=PASSWORD, end_tokens=True)
    assert not user_of_api_token(token) and not opens_apps(user, password)


def test_an_app_password_is_made_once_shown_once_and_revoked(user, admin):
    visitor = Visitor(user)
    visitor.open("/account")
    form = visitor.page
    visitor.press("Make one", app="Phone")
    password = visitor.page.get_element_by_id("new-app-password").value
    visitor.page = form
    visitor.press("Make one", app="Phone")
    assert password in visitor.html and user.app_passwords.count() == 1
    assert opens_apps(user, password)
    assert "Phone" in visitor.open("/account") and password not in visitor.html
    assert "Phone" not in visitor.press("Revoke") and not opens_apps(user, password)
    app_passwords.create_app_password(admin)
    form = {"csrfmiddlewaretoken": visitor.value("csrfmiddlewaretoken")}
    others = f"/app-passwords/{admin.app_passwords.get().pk}/revoke"
    assert visitor.client.post(others, form).status_code == 404


def test_connect_gives_each_kind_of_app_its_address(user):
    Shelf("movie", dlna=True, visible_to_all=False)
    visitor = Visitor(user, SCRIPT_NAME="/ister")
    assert "None of your libraries is shared" in visitor.open("/connect")
    assert visitor.page.xpath("//main//input/@value") == [
        "testserver/ister",
        "http://testserver/ister",
        "http://testserver/ister/opds",
    ]
