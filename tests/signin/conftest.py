"""A player made of Authlib, and a browser made of requests."""

from urllib.parse import parse_qsl, urljoin, urlsplit

import lxml.html
import pytest
import requests
from authlib.integrations.requests_client import OAuth2Session
from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey

from ister.accounts.provider import endpoints
from ister.accounts.throttle import failed_logins
from ister.datafolder import kept_value

APP = "app.ister.player:/oauth2redirect"


class Browser(requests.Session):
    """Follows redirects within the server only: `left_for` is where it was sent outside."""

    def __init__(self, base, verify=True):
        super().__init__()
        self.base, self.verify, self.trust_env = base, verify, False

    def open(self, url, data=None):
        self.left_for = None
        parts = urlsplit(self.base)
        headers = {"Origin": f"{parts.scheme}://{parts.netloc}"} if data else {}
        method = "POST" if data else "GET"
        self.page = self.request(method, url, data=data, headers=headers, allow_redirects=False)
        if self.page.is_redirect:
            target = urljoin(url, self.page.headers["Location"])
            if target.startswith(f"{self.base}/"):
                return self.open(target)
            self.left_for = target
        return self.page

    def resolve_redirects(self, *_, **__):
        return iter(())

    def submit(self, **typed):
        [form] = lxml.html.fromstring(self.page.text).forms
        return self.open(urljoin(self.page.url, form.action), dict(form.form_values()) | typed)

    def sign_in(self, name="user", password=None):
        return self.submit(username=name, password=password or f"{name}'s password")

    @property
    def answer(self):
        return dict(parse_qsl(urlsplit(self.left_for).query))


class Player:
    def __init__(self, base, verify=True):
        self.browser = Browser(base, verify)
        self.http = Browser(base, verify)
        card = self.http.get(f"{base}/.well-known/ister")
        self.name, discovery_url, self.base = card.text.split("\n")
        self.provider = self.http.get(discovery_url).json()
        self.oauth = OAuth2Session("ister", scope="openid", code_challenge_method="S256")
        self.oauth.verify, self.oauth.trust_env = verify, False

    def ask(self, redirect_uri=APP, **parameters):
        self.oauth.redirect_uri = redirect_uri
        url, self.state = self.oauth.create_authorization_url(
            self.provider["authorization_endpoint"], code_verifier="v" * 43, **parameters
        )
        return self.browser.open(url)

    def redeem(self, verifier="v" * 43):
        return self.oauth.fetch_token(
            self.provider["token_endpoint"],
            authorization_response=self.browser.left_for,
            state=self.state,
            code_verifier=verifier,
        )

    def sign_in(self, name="user"):
        self.ask()
        self.browser.sign_in(name)
        return self.redeem()

    def refresh(self, tokens):
        return self.oauth.refresh_token(self.provider["token_endpoint"], tokens["refresh_token"])

    def claims(self, token):
        keys = KeySet.import_key_set(self.http.get(self.provider["jwks_uri"]).json())
        algorithms = self.provider["id_token_signing_alg_values_supported"]
        claims = jwt.decode(token, keys, algorithms).claims
        jwt.JWTClaimsRegistry(
            iss={"essential": True, "value": self.provider["issuer"]},
            aud={"essential": True, "value": "ister"},
            **{name: {"essential": True} for name in ("sub", "iat", "exp")},
        ).validate(claims)
        return claims

    def me(self, token):
        """Return the caller as the API sees them, or None if it refuses the token."""
        query, headers = "{ me { name email isAdmin } }", {"Authorization": f"Bearer {token}"}
        reply = self.http.post(f"{self.base}/graphql", json={"query": query}, headers=headers)
        return None if reply.status_code == 401 else reply.json()["data"]["me"]


@pytest.fixture(scope="session")
def signing_key():
    return RSAKey.generate_key(2048).as_pem(private=True).decode()


@pytest.fixture(autouse=True)
def fresh_provider(signing_key, monkeypatch):
    kept_value("signing_key.pem", lambda: signing_key)  # Making one for each test would be slow.
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    for throttle in (failed_logins, endpoints.device_requests):
        throttle.reset()


@pytest.fixture
def player_at():
    return Player


@pytest.fixture
def player(server, user):
    return Player(server.url)
