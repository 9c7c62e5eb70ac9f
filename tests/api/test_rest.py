"""What all routes share: credentials, refusals and memory."""

import gc
import weakref

import pytest
from django.http import HttpResponse
from django.test import Client, RequestFactory
from rest_framework.response import Response

from ister.accounts.tokens import create_api_token, create_stream_token
from ister.rest import route

UNKNOWN_FILE = "/mediaFile/0/download"


def test_a_wrong_token_is_not_saved_by_a_cookie(user):
    browser = Client()
    browser.force_login(user)
    assert browser.get(UNKNOWN_FILE).status_code == 404
    assert browser.get(UNKNOWN_FILE, {"token": "wrong"}).status_code == 401
    reply = browser.get(UNKNOWN_FILE, headers={"Authorization": "Bearer wrong"})
    assert (reply.status_code, reply["WWW-Authenticate"]) == (401, "Bearer")


def test_the_password_of_a_proxy_does_not_hide_a_stream_token(user):
    player = Client(headers={"Authorization": "Basic YTpi"})
    assert player.get(UNKNOWN_FILE).status_code == 401
    player.cookies["IsterStreamToken"] = create_stream_token(user)[0]
    assert player.get(UNKNOWN_FILE).status_code == 404
    reply = player.post("/reading-progress", "{}", "text/plain")
    assert "With a cookie" in reply.json()["detail"]


def test_only_a_bearer_token_opens_an_admins_route(admin):
    browser = Client()
    browser.force_login(admin)
    query = f"?token={create_stream_token(admin)[0]}"
    assert browser.get(f"/metrics{query}").status_code == 401
    assert browser.post(f"/artwork/upload{query}").status_code == 401


def test_refusals_are_problems_whatever_the_client_accepts(user):
    headers = {"Authorization": f"Bearer {create_api_token(user)}", "Accept": "video/mp2t"}
    client = Client(headers=headers)
    replies = [
        client.get(UNKNOWN_FILE, {"format": "xml"}),
        client.options(UNKNOWN_FILE),
        client.get("/metrics"),
        client.post("/reading-progress", "", "application/json", CONTENT_LENGTH="0"),
        client.post("/reading-progress", " " * 70_000, "application/json"),
    ]
    assert [reply.json()["status"] for reply in replies] == [404, 405, 403, 400, 400]
    assert {reply["Content-Type"] for reply in replies} == {"application/problem+json"}
    assert replies[1]["Allow"] == "GET, HEAD"


@pytest.mark.parametrize("reply_class", [HttpResponse, Response])
def test_a_reply_is_freed_without_the_collector(reply_class):
    view = route(authentication_classes=[], permission_classes=[])(lambda _: reply_class("page"))
    gc.disable()
    try:
        request = RequestFactory().get("/")
        kept = [weakref.ref(request), weakref.ref(view(request))]
        del request
        assert [reference() for reference in kept] == [None, None]
    finally:
        gc.enable()
