"""The login page, and what other sites may do in a browser."""

import time

from ister.accounts.users import add_user
from tests.support.browser import browser, page  # noqa: F401
from tests.support.stand_ins import Answer, WebStandIn


def test_the_page_says_what_is_wrong_and_keeps_the_name(player):
    visitor = player.browser
    visitor.open(f"{player.base}/login?next=/time")
    refused = visitor.sign_in('<b>"ann', "wrong").text
    assert "name or the password is wrong" in refused and 'value="&lt;b&gt;&quot;ann"' in refused
    assert "Enter your password" in visitor.submit(username="user").text
    assert "is wrong" in visitor.sign_in("us\0er").text
    add_user("Zoë", password="pâss word ")
    assert visitor.sign_in(" ZOË", "pâss word ").url == f"{player.base}/time"
    me = f"{player.base}/graphql?query={{me{{name}}}}"
    assert visitor.get(me).json()["data"] == {"me": {"name": "Zoë"}}
    visitor.open(f"{player.base}/logout")
    assert visitor.get(me).json()["data"]
    assert visitor.submit().url == f"{player.base}/login"
    assert visitor.get(me).json()["data"] is None


def test_signing_in_never_leads_to_another_site(player):
    for target in ("https://other.example/", "//other.example", "/\\other.example", "/\n"):
        player.browser.open(f"{player.base}/login")
        player.browser.submit(username="user", password="user's password", next=target)
        assert player.browser.left_for is None


def test_ten_failures_a_minute_for_each_address(player, monkeypatch):
    def attempt(address, password=None):
        player.browser.headers["X-Forwarded-For"] = address
        player.browser.open(f"{player.base}/login?next=/time")
        return player.browser.sign_in("user", password)

    for number in range(10):
        assert attempt("2001:db8::1").url.endswith("/time")
        assert attempt(f"2001:db8::{number}", "wrong").status_code == 200
    refused = attempt("2001:db8::1")
    assert refused.status_code == 429 and 0 < int(refused.headers["Retry-After"]) <= 60
    assert "Too many failed sign-ins" in refused.text and 'value="user"' in refused.text
    assert attempt("192.0.2.2").url.endswith("/time")
    monotonic = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + 60)
    assert attempt("2001:db8::1").url.endswith("/time")


def test_every_route_is_open_to_other_origins_without_cookies(server):
    asking = {"Origin": "https://player.example", "Access-Control-Request-Method": "POST"}
    asking["Access-Control-Request-Headers"] = "authorization,range"
    for path in ("/graphql", "/oauth/token", "/comic/1/file", "/.well-known/ister", "/nothing"):
        preflight, reply = server.request("OPTIONS", path, headers=asking), server.get(path)
        assert preflight.status == 204
        assert preflight.headers["Access-Control-Allow-Methods"] == "GET, HEAD, POST"
        assert preflight.headers["Access-Control-Allow-Headers"] == "authorization,range"
        assert "Content-Range" in reply.headers["Access-Control-Expose-Headers"]
        for headers in (preflight.headers, reply.headers):
            assert headers["Access-Control-Allow-Origin"] == "*"
            assert "Access-Control-Allow-Credentials" not in headers


def test_a_web_player_signs_in_with_chromium(page, player):  # noqa: F811
    call = """([url, options]) => fetch(url + "/graphql?query={me{name}}", options)
        .then(reply => reply.json()).then(reply => reply.data, () => "blocked")"""
    with WebStandIn() as site:
        site.routes["/redirect.html"] = Answer(b"<p>Player", headers={"Content-Type": "text/html"})
        page.goto(player.ask(site.url("/redirect.html")).url)
        page.get_by_label("Name").fill("user")
        page.get_by_label("Password").fill("user's password")
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("button", name="Allow").click()
        page.wait_for_url("**/redirect.html?*")
        player.browser.left_for = page.url
        bearer = {"Authorization": f"Bearer {player.redeem()['access_token']}"}
        assert page.evaluate(call, [player.base, {"headers": bearer}]) == {"me": {"name": "user"}}
        assert page.evaluate(call, [player.base, {"credentials": "include"}]) == "blocked"
