"""Whatever is revoked takes along what came from it."""

import pytest
from django.test import Client

from ister.accounts import users
from ister.accounts.tokens import create_api_token, user_of_stream_token

ASK = {"query": "mutation { createStreamToken { token } }"}


def stream_token(client, **headers):
    reply = client.post("/graphql", ASK, content_type="application/json", headers=headers)
    return reply.json()["data"]["createStreamToken"]["token"]


def browser_of(user):
    (browser := Client()).force_login(user)
    return browser


def test_an_api_token_ends_its_own_stream_tokens(user):
    made = [create_api_token(user, label) for label in ("lost", "kept")]
    streams = [stream_token(Client(), Authorization=f"Bearer {token}") for token in made]
    user.api_tokens.filter(label="lost").delete()
    assert list(map(user_of_stream_token, streams)) == [None, user]


def test_signing_out_ends_that_browsers_stream_tokens(user):
    browsers = [browser_of(user), browser_of(user)]
    streams = list(map(stream_token, browsers))
    browsers[0].post("/logout")
    assert list(map(user_of_stream_token, streams)) == [None, user]


def test_a_players_stream_token_outlives_a_refresh_but_not_the_sign_in(server, player, user):
    tokens = player.sign_in()
    token = stream_token(Client(), Authorization=f"Bearer {tokens['access_token']}")
    tokens = player.refresh(tokens)
    assert user_of_stream_token(token) == user
    player.oauth.revoke_token(f"{server.url}/oauth/revoke", tokens["refresh_token"])
    assert user_of_stream_token(token) is None


@pytest.mark.parametrize("was_counted", [True, False])
def test_a_user_who_is_let_in_again_signs_in_again(user, admin, was_counted):
    browser = browser_of(user)
    token = stream_token(browser)
    user.is_active = was_counted
    users.set_role(user, is_admin=False, is_active=False) if was_counted else user.save()
    for password, told in (("user's password", "shut out"), ("a guess", "is wrong")):
        assert told in Client().post("/login", {"username": user.name, "password": password}).text
    users.set_role(user, is_admin=False, is_active=True)
    assert (browser.get("/account").status_code, user_of_stream_token(token)) == (302, None)
    assert browser_of(user).get("/account").status_code == 200
