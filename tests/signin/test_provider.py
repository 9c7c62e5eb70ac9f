"""The built-in provider, as Authlib sees it."""

import stat
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from urllib.parse import urlencode

import pytest
from authlib.integrations.base_client import OAuthError
from django.db import connection
from django.utils import timezone
from oauth2_provider.models import AccessToken, DeviceGrant, RefreshToken

from ister.accounts.models import User
from ister.accounts.provider import rules
from ister.accounts.provider.redirects import Receiver, receiver_of
from ister.accounts.users import set_password
from tests.support.client import Client
from tests.support.websockets import connect

WEB = "https://player.example/redirect.html"
RECEIVERS = {
    "app": ("app.ister.player:/oauth2redirect", Receiver()),
    "desktop": ("http://localhost:49152", Receiver()),
    "desktop by number": ("http://127.0.0.1:1/", Receiver()),
    "another local program": ("http://localhost:81/cb", Receiver("http://localhost:81")),
    "local web player": ("http://localhost:81/redirect.html", Receiver("http://localhost:81")),
    "web player": (WEB, Receiver("https://player.example")),
    "another page": ("https://player.example/files/redirect.html", None),
    "a host that starts like localhost": ("http://localhost.player.example", None),
    "user info": ("http://localhost:80@player.example/redirect.html", None),
    "backslash": ("https://a.example\\.b.example/redirect.html", None),
    "query": (f"{WEB}?to=1", Receiver("https://player.example")),
    "fragment": (f"{WEB}?to=1#top", None),
    "another app": ("app.other:/oauth2redirect", None),
}


@pytest.mark.parametrize(("uri", "expected"), RECEIVERS.values(), ids=RECEIVERS)
def test_receiver_of(uri, expected):
    assert receiver_of(uri) == expected


def test_the_card_has_three_lines_whatever_the_name(server, monkeypatch):
    monkeypatch.setenv("ISTER_SERVER_NAME", "Zoë's\nfilms")
    card = server.get("/.well-known/ister")
    discovery = f"{server.url}/.well-known/openid-configuration"
    assert card.headers.get_content_type() == "text/plain"
    assert card.body.decode().split("\n") == ["Zoë's films", discovery, server.url]


@pytest.mark.parametrize("redirect", ["app.ister.player:/oauth2redirect", "http://localhost:5123"])
def test_the_code_flow_gives_tokens_that_the_api_takes(player, server, admin, data_dir, redirect):
    User.objects.update(email="a@ister.example")
    player.ask(redirect, nonce="once", ui_locales="nl", resource="ignored")
    player.browser.sign_in("admin")
    assert player.browser.left_for.startswith(f"{redirect}?")
    tokens = player.redeem()
    about = {"sub": str(admin.pk), "name": "admin", "email": "a@ister.example"}
    about["roles"] = ["user", "admin"]
    assert tokens["expires_in"] == 3600
    assert about.items() <= player.claims(tokens["access_token"]).items()
    assert (about | {"nonce": "once"}).items() <= player.claims(tokens["id_token"]).items()
    assert about.items() <= player.oauth.get(player.provider["userinfo_endpoint"]).json().items()
    assert player.me(tokens["access_token"])["isAdmin"]
    with connect(Client(server.port, tokens["access_token"])) as socket:
        assert socket.subscribe("{ me { name } }").next() == {"name": "admin"}
    for other in (tokens["id_token"], tokens["refresh_token"], tokens["access_token"][:-4]):
        assert player.me(other) is None
    with pytest.raises(OAuthError, match="invalid_grant"):
        player.redeem()
    assert {AccessToken.objects.get().token, RefreshToken.objects.get().token} == {""}
    assert "d" not in player.http.get(player.provider["jwks_uri"]).json()["keys"][0]
    assert stat.S_IMODE((data_dir / "signing_key.pem").stat().st_mode) == 0o600


def test_a_code_needs_its_verifier(player):
    player.ask()
    player.browser.sign_in()
    with pytest.raises(OAuthError, match="invalid_grant"):
        player.redeem("w" * 43)


def test_a_refresh_replaces_its_token_and_spares_requests_under_way(player, monkeypatch):
    first = dict(player.sign_in())
    User.objects.update(is_admin=True)
    second = player.refresh(first)
    assert player.claims(second["id_token"])["roles"] == ["user", "admin"]
    assert player.me(first["access_token"]) and player.me(second["access_token"])
    soon = timezone.now() + rules.REPLACED_TOKEN_LASTS
    with monkeypatch.context() as a_minute_on:
        a_minute_on.setattr(timezone, "now", lambda: soon)
        with pytest.raises(OAuthError, match="invalid_grant"):
            player.refresh(first)
        second = player.refresh(second)
    later = time.time() + 3601
    monkeypatch.setattr(time, "time", lambda: later)
    assert player.me(second["access_token"]) is None


def test_two_refreshes_at_once_both_succeed_and_end_together(player):
    tokens = dict(player.sign_in())

    def refresh(token):
        form = {"grant_type": "refresh_token", "refresh_token": token}
        return Client(int(player.base.rpartition(":")[2])).post(
            "/oauth/token", urlencode(form), rules.FORM_HEADERS
        )

    with ThreadPoolExecutor(2) as threads:
        for turn in range(4):
            replies = list(threads.map(refresh, [tokens["refresh_token"]] * 2))
            assert [reply.status for reply in replies] == [200, 200]
            tokens, other = replies[turn % 2].json(), replies[1 - turn % 2].json()
    assert player.me(tokens["access_token"]) and player.me(other["access_token"])
    player.oauth.revoke_token(player.provider["revocation_endpoint"], tokens["refresh_token"])
    assert player.me(other["access_token"]) is None
    assert refresh(other["refresh_token"]).status == 400


def test_a_websocket_outlives_its_token_but_not_its_sign_in(player, server, monkeypatch):
    tokens = dict(player.sign_in())
    client = Client(server.port, tokens["access_token"])
    with connect(client) as socket:
        later = time.time() + 3601
        monkeypatch.setattr(time, "time", lambda: later)
        assert socket.subscribe("{ me { name } }").next() == {"name": "user"}
        with pytest.raises(Exception, match="4401"), connect(client):
            pass
        player.oauth.revoke_token(player.provider["revocation_endpoint"], tokens["refresh_token"])
        with pytest.raises(Exception, match="4401"):
            socket.subscribe("{ me { name } }").next()


def test_the_web_player_signs_in_from_a_link_with_a_query(player):
    player.ask(f"{WEB}?library=3&q=a%20b")
    player.browser.sign_in()
    player.browser.submit(allow="yes")
    assert player.browser.answer["library"] == "3"
    assert player.me(player.redeem()["access_token"])["name"] == "user"


@pytest.mark.parametrize("end", ["access_token", "refresh_token", "password", "disabled"])
def test_a_sign_in_ends_at_once(player, user, end):
    tokens = dict(player.sign_in())
    if end == "password":
        set_password(user, "another")
    elif end == "disabled":
        User.objects.update(is_active=False)
    else:
        assert player.oauth.revoke_token(player.provider["revocation_endpoint"], tokens[end]).ok
    assert player.me(tokens["access_token"]) is None
    with pytest.raises(OAuthError, match="invalid_grant"):
        player.refresh(tokens)


def test_a_site_gets_a_code_only_when_its_user_says_so(player):
    browser = player.browser
    player.ask(WEB)
    page = browser.sign_in()
    assert browser.left_for is None and "<strong>https://player.example</strong>" in page.text
    assert page.headers["X-Frame-Options"] == "DENY"
    assert browser.open(page.url, {"allow": "yes"}).status_code == 403
    browser.open(page.url)
    browser.submit(deny="yes")
    assert browser.answer["error"] == "access_denied" and browser.answer["state"] == player.state
    player.ask(WEB)
    browser.submit(allow="yes")
    assert player.me(player.redeem()["access_token"])["name"] == "user"
    player.ask(WEB, approval_prompt="auto")
    assert browser.left_for is None
    player.ask(WEB, prompt="none")
    assert browser.answer["error"] == "login_required"


def test_a_browser_that_is_still_signed_in_offers_another_account(player, admin):
    player.sign_in()
    assert "Use another account" in player.ask().text
    player.ask(prompt="login")
    player.browser.sign_in("admin")
    assert player.me(player.redeem()["access_token"])["name"] == "admin"


def test_wrong_requests_are_refused_by_name(player):
    good = {"client_id": "ister", "response_type": "code", "scope": "openid", "redirect_uri": WEB}
    good |= {"code_challenge": "c" * 43, "code_challenge_method": "S256"}
    for change, error in [
        ({"redirect_uri": "https://player.example/"}, None),
        ({"client_id": "other"}, None),
        ({"nonce": "n" * 256}, None),
        ({"state": "\0"}, None),
        ({"code_challenge": None}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"response_type": "token"}, "unauthorized_client"),
        ({"response_type": "none"}, "unauthorized_client"),
        ({"scope": "openid all"}, "invalid_scope"),
    ]:
        reply = player.http.get(player.provider["authorization_endpoint"], params=good | change)
        assert reply.status_code == (302 if error else 400), change
        assert error is None or f"error={error}" in reply.headers["Location"], change
    for form, error in [
        ({"grant_type": "password", "username": "user"}, "unsupported_grant_type"),
        ({"grant_type": "authorization_code"}, "invalid_request"),
        ({"grant_type": "authorization_code", "code": "\0"}, "invalid_request"),
        ({"grant_type": "refresh_token", "refresh_token": "é"}, "invalid_grant"),
        ({"grant_type": "refresh_token", "refresh_token": "x", "client_id": "x"}, "invalid_client"),
    ]:
        assert player.http.post(player.provider["token_endpoint"], form).json()["error"] == error


def start_device(player):
    form = {"client_id": "ister", "scope": "openid"}
    codes = player.http.post(player.provider["device_authorization_endpoint"], form).json()

    def poll():
        grant = "urn:ietf:params:oauth:grant-type:device_code"
        return player.oauth.fetch_token(
            player.provider["token_endpoint"], grant_type=grant, device_code=codes["device_code"]
        )

    return codes, poll


def test_a_tv_signs_in_with_a_code_typed_elsewhere(player):
    codes, poll = start_device(player)
    assert (codes["interval"], codes["expires_in"]) == (5, 600)
    player.browser.open(codes["verification_uri_complete"])
    assert codes["user_code"] in player.browser.sign_in().text
    with pytest.raises(OAuthError, match="authorization_pending"):
        poll()
    assert "No device is waiting" in player.browser.submit(user_code="WRONG").text
    typed = codes["user_code"].lower().replace("-", " ")
    assert "is signed in" in player.browser.submit(user_code=typed).text
    tokens = dict(poll())
    assert player.claims(tokens["id_token"])["name"] == "user"
    assert player.me(player.refresh(tokens)["access_token"])["name"] == "user"
    with pytest.raises(OAuthError, match="invalid_grant"):
        poll()


def test_a_refused_or_expired_device_is_told_so(player):
    codes, poll = start_device(player)
    player.browser.open(codes["verification_uri_complete"])
    player.browser.sign_in()
    player.browser.submit(deny="yes")
    with pytest.raises(OAuthError, match="access_denied"):
        poll()
    codes, poll = start_device(player)
    DeviceGrant.objects.update(expires=timezone.now() - timedelta(seconds=1))
    player.browser.open(codes["verification_uri_complete"])
    assert "No device is waiting" in player.browser.submit().text
    with pytest.raises(OAuthError, match="expired_token"):
        poll()


def test_a_token_holds_on_another_node(player, monkeypatch, tmp_path):
    if connection.vendor != "postgresql":
        pytest.skip("only PostgreSQL has other nodes")
    tokens = player.sign_in()
    monkeypatch.setenv("ISTER_DATA_DIR", str(tmp_path))
    assert player.me(tokens["access_token"])["name"] == "user"
    assert not (tmp_path / "signing_key.pem").exists()
