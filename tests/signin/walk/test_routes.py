"""Every route, as an outsider and as a user who may not see half of the catalog."""

import itertools
import json
import re
from urllib.parse import urlencode

from django.test import Client
from django.urls import URLResolver, get_resolver
from django.utils.regex_helper import normalize

from ister.accounts.tokens import create_api_token, create_stream_token
from ister.net.responses import PayloadResponse
from tests.signin.walk.inspector import Inspector
from tests.signin.walk.world import WORD

PUBLIC_ROUTES = {
    *("/health", "/time", "/login", "/graphql", "/library-upload/openapi.json", "/account/theme"),
    *("/.well-known/ister", "/.well-known/openid-configuration", "/oauth/jwks", "/oauth/device"),
    *("/oauth/revoke", "/manifest.webmanifest"),
}
# For the parts of a path that are no ids. Any other gets "0".
PATH_SAMPLES = {"name": "master.m3u8", "action": "download", "state": "failed"}


def routes(patterns, prefix=""):
    """Yield each route as a template such as /items/%(item_id)s, and the names in it."""
    for pattern in patterns:
        regex = prefix + pattern.pattern.regex.pattern.removeprefix("^")
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, regex)
        else:
            yield from ((f"/{template}", names) for template, names in normalize(regex))


def fetch(client, method, path, fields):
    """Return the status, the headers that can name something, and the body."""
    if method == "GET":
        response = client.get(path, fields)
    elif method == "POST":
        form = urlencode(fields)
        response = client.post(f"{path}?{form}", form, "application/x-www-form-urlencoded")
    else:
        numbers = {"location": WORD, "progress": 0.5}
        response = client.post(path, fields | numbers, content_type="application/json")
    if isinstance(response, PayloadResponse) and response.payload.file:
        response.payload.file.close()
    named = [response.get(header, "") for header in ("Location", "Content-Disposition")]
    return f"{response.status_code} {named} {response.getvalue().decode(errors='replace')}"


def walk_route(inspector, clients, template, names):
    world = inspector.world

    def values(name):
        if not name.endswith("_id"):
            return [PATH_SAMPLES.get(name, "0")]
        # An open file would start a decoder, and has nothing to say about the others.
        is_file = name == "file_id"
        return [pk for pk in world.ids_for(name) if pk in world.secret_ids or not is_file]

    # A route may take ids in its query or its body under any of these names.
    secrets = {"q": WORD}
    for label, ids in world.ids.items():
        for pk in world.secret_ids.intersection(ids[:1]):
            secrets |= dict.fromkeys((label, f"{label}Id", f"{label}_id"), pk)
    replies = {}

    def ask(who, method, path, fields):
        if (key := (who, method, path, fields)) not in replies:
            with inspector.watching(template, key):
                replies[key] = fetch(clients[who](), method, path, json.loads(fields))
        return replies[key]

    paths = [
        template % dict(zip(names, parts, strict=True))
        for parts in itertools.product(*map(values, names))
    ]
    for who, method in itertools.product(clients, ("GET", "POST", "JSON")):
        for path, fields in itertools.product(paths, (json.dumps(secrets), '{"q": "Walk"}')):
            reply, case = ask(who, method, path, fields), (who, method, path)
            if leaked := world.secrets_in(reply, re.findall(r"\d+", path + fields)):
                inspector.fault(template, "leaks", (case, leaked))
            if reply.startswith("500"):
                inspector.fault(template, "fails", case)
            if who == "outsider" and reply.startswith("2") and template not in PUBLIC_ROUTES:
                inspector.fault(template, "needs no login", case)
            if template != "/oauth/device":  # Its reply is random.
                unknown = ask(who, method, inspector.disguised(path), inspector.disguised(fields))
                inspector.compare(template, case, reply, unknown)
            if re.match(r"40[135]|302 \['/login", reply):  # As for an unknown id, so for any.
                break


def test_every_route(world):
    signed_in = Client()
    signed_in.force_login(world.caller)
    cookies = {name: cookie.value for name, cookie in signed_in.cookies.items()}
    bearer = {"Authorization": f"Bearer {create_api_token(world.caller)}"}

    def client(headers, cookies):
        made = Client(raise_request_exception=False, headers=headers)
        made.handler = signed_in.handler  # Which loads the middleware once.
        made.cookies.load(cookies)
        return made

    cookies["IsterStreamToken"] = create_stream_token(world.caller)[0]
    clients = {"outsider": lambda: client({}, {}), "caller": lambda: client(bearer, cookies)}
    inspector = Inspector(world)
    for template, names in routes(get_resolver().url_patterns):
        walk_route(inspector, clients, template, names)
    inspector.finish()


def test_the_walk_sees_secrets_where_they_may_be_seen(world):
    client = Client(headers={"Authorization": f"Bearer {create_api_token(world.other)}"})
    path = f"/mediaFile/{world.ids['file'][0]}/download"
    assert world.secrets_in(fetch(client, "GET", path, {}))
