"""Tokens of a stand-in for an outside issuer."""

import time

import pytest
from joserfc import jwt
from joserfc.jwk import ECKey, OctKey, RSAKey

from ister.accounts import external_oidc
from ister.accounts.doctor import check_sign_in
from ister.accounts.models import User
from tests.support.client import Client
from tests.support.stand_ins import WebStandIn
from tests.support.websockets import connect


class Issuer:
    def __init__(self, site):
        self.site, self.url = site, site.url("/realms/home/")
        self.discovery = f"{self.url}.well-known/openid-configuration"
        document = {"issuer": self.url, "jwks_uri": site.url("/keys")}
        site.routes["/realms/home/.well-known/openid-configuration"] = document
        self.use(ECKey.generate_key(auto_kid=True), "ES256")

    def use(self, key, algorithm):
        self.key, self.algorithm = key, algorithm
        self.site.routes["/keys"] = {"keys": [key.as_dict(private=False)]}

    def token(self, key=None, algorithm=None, **changes):
        claims = {"iss": self.url, "sub": "1", "aud": "account", "azp": "ister", "name": "Ann"}
        claims |= {"email": "ann@ister.example", "roles": ["user"], "exp": time.time() + 300}
        claims = {name: value for name, value in (claims | changes).items() if value is not None}
        header = {"alg": algorithm or self.algorithm, "kid": self.key.kid}
        return jwt.encode(header, claims, key or self.key)


@pytest.fixture
def issuer(player, monkeypatch):
    external_oidc.keyring_of.cache_clear()
    with WebStandIn() as site:
        made = Issuer(site)
        monkeypatch.setenv("ISTER_OIDC_ISSUER", made.url)
        yield made


def test_the_first_request_makes_the_user_and_later_ones_follow_the_roles(issuer, player, server):
    assert server.get("/.well-known/ister").body.decode().split("\n")[1] == issuer.discovery
    info = server.graphql("{ getServerInfo { openIdUrl } }")["getServerInfo"]
    assert info["openIdUrl"] == issuer.discovery
    ann = {"name": "Ann", "email": "ann@ister.example", "isAdmin": False}
    assert player.me(issuer.token()) == ann
    assert player.me(issuer.token(roles=["user", "admin"])) == ann | {"isAdmin": True}
    assert player.me(issuer.token()) == ann
    assert User.objects.exclude(outside_identity=None).count() == 1
    assert player.me(player.sign_in()["access_token"])["name"] == "user"
    User.objects.update(is_active=False)
    assert player.me(issuer.token()) is None


@pytest.mark.parametrize("end", ["disabled", "a day", "mutation"])
def test_a_websocket_outlives_its_token_but_not_its_roles(issuer, player, server, monkeypatch, end):
    client, now = Client(server.port, issuer.token(roles=["admin"])), time.time()
    query = "{ me { isAdmin } }"
    with connect(client) as socket:
        monkeypatch.setattr(time, "time", lambda: now + 3600)
        assert socket.subscribe(query).next() == {"isAdmin": True}
        assert not player.me(issuer.token())["isAdmin"]
        assert socket.subscribe(query).next() == {"isAdmin": False}
        with pytest.raises(Exception, match="4401"), connect(client):
            pass
        if end == "disabled":
            User.objects.update(is_active=False)
        elif end == "a day":
            now += 24 * 3600
        else:
            query = "mutation { createStreamToken { token } }"
        with pytest.raises(Exception, match="4401"):
            socket.subscribe(query).next()


def test_no_claim_reaches_a_local_account(issuer, player, admin):
    User.objects.update(email="ann@ister.example")
    like_admin = player.me(issuer.token(sub=str(admin.pk), name="ADMIN"))
    assert (like_admin["name"], like_admin["isAdmin"]) == ("ADMIN (2)", False)
    assert player.me(issuer.token(sub="other", name="admin\0"))["name"] == "admin (3)"
    assert not User.objects.get(name="admin (3)").has_usable_password()
    assert User.objects.get(pk=admin.pk).outside_identity is None


def test_refused_tokens_make_no_user(issuer, player):
    refused = {
        "expired": issuer.token(exp=time.time() - 60),
        "never expires": issuer.token(exp=None),
        "not yet": issuer.token(nbf=time.time() + 600),
        "another issuer": issuer.token(iss=f"{issuer.url}other", sid="x"),
        "another client": issuer.token(azp="wiki"),
        "no role": issuer.token(roles=["users"]),
        "no subject": issuer.token(sub=None),
        "another key": issuer.token(ECKey.generate_key()),
        "symmetric": issuer.token(OctKey.generate_key(256), "HS256"),
        "unsigned": issuer.token().rpartition(".")[0] + ".",
        "no JWT": "a.b.é",
    }
    assert [rule for rule, token in refused.items() if player.me(token)] == []
    assert User.objects.count() == 1


def test_roles_can_lie_in_another_claim(issuer, player, monkeypatch):
    monkeypatch.setenv("ISTER_OIDC_ROLES_CLAIM", "realm_access.roles")
    monkeypatch.setenv("ISTER_OIDC_ISSUER", issuer.discovery)
    assert player.me(issuer.token(realm_access={"roles": ["admin"]}))["isAdmin"]


def test_keys_are_kept_through_an_outage_and_follow_a_change(
    issuer, player, signing_key, monkeypatch
):
    monkeypatch.setattr(external_oidc, "KEYS_REST_S", 0)
    monkeypatch.setattr(external_oidc, "KEYS_FRESH_S", 0)
    assert player.me(old := issuer.token())
    assert [finding.level for finding in check_sign_in()] == ["ok"]
    issuer.site.routes["/keys"] = "<html>"
    assert player.me(old)
    assert "not answer as an OpenID provider" in next(check_sign_in()).message
    issuer.use(RSAKey.import_key(signing_key, {"kid": "new"}), "RS256")
    assert player.me(issuer.token())
    assert player.me(old) is None
