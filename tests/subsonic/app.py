"""A music app for tests. With ISTER_TEST_SAMPLES, each reply is checked against the OpenAPI."""

import io
import json
import os
from datetime import datetime
from functools import cache
from pathlib import Path
from urllib.parse import urlencode, urlsplit
from urllib.request import url2pathname

import av
from django.test import Client
from jsonschema import Draft202012Validator, FormatChecker
from referencing import Registry
from referencing.jsonschema import DRAFT202012

from ister.accounts.app_passwords import create_app_password
from ister.net.responses import PayloadResponse

FORM = "application/x-www-form-urlencoded"
_FORMATS = FormatChecker(())
_FORMATS.checks("date-time", ValueError)(lambda text: datetime.fromisoformat(text).tzinfo)


@cache
def _resource(uri):
    contents = json.loads(Path(url2pathname(urlsplit(uri).path)).read_bytes())
    return DRAFT202012.create_resource(contents | {"$id": uri})


@cache
def _validator(name):
    root = Path(os.environ["ISTER_TEST_SAMPLES"]).absolute() / "opensubsonic/openapi"
    path = root / f"endpoints/{name}.json"
    operations = json.loads(path.read_bytes())
    reply = (operations.get("get") or operations["post"])["responses"]["200"]
    schema = reply.get("content", {}).get("application/json", {}).get("schema", {})
    target = path.parent / schema.get("$ref", "../schemas/SubsonicResponse.json")
    registry = Registry(retrieve=_resource)
    reference = {"$ref": target.resolve().as_uri()}
    return Draft202012Validator(reference, registry=registry, format_checker=_FORMATS)


class App:
    def __init__(self, user):
        self.password = create_app_password(user)
        self.credentials = {"u": user.name, "p": self.password, "c": "Tempo", "v": "1.16.1"}

    def post(self, name, /, **parameters):
        form = urlencode(self.credentials | parameters, doseq=True)
        return Client().post(f"/rest/{name}", form, FORM)

    def reply(self, name, /, **parameters):
        document = self.post(name, f="json", **parameters).json()
        if os.environ.get("ISTER_TEST_SAMPLES"):
            _validator(name).validate(document)
        return document["subsonic-response"]

    def __call__(self, name, /, **parameters):
        """Return what a call that must succeed has besides the envelope."""
        reply = self.reply(name, **parameters)
        assert reply["status"] == "ok", reply
        return [*reply.values()][-1]

    def error(self, name, /, **parameters):
        return self.reply(name, **parameters)["error"]["code"]

    def media(self, name, /, **parameters):
        """Return the type and the bytes."""
        return payload_of(self.post(name, **parameters))

    def ids(self):
        """Return the id of every artist, album and song by its name."""
        found = self("search3", query="", songCount=500)
        return {name_of(entry): entry["id"] for own in found.values() for entry in own}


def payload_of(response):
    assert isinstance(response, PayloadResponse), response.content
    payload = response.payload
    if payload.file is None:
        return payload.content_type, b"".join(payload.chunks(0, payload.size))
    with payload.file:
        return payload.content_type, payload.file.read()


def name_of(entry):
    return entry.get("title") or entry["name"]


def names(entries):
    return list(map(name_of, entries))


def sound_of(data):
    """Return the codec and the length in seconds."""
    with av.open(io.BytesIO(data)) as container:
        stream = container.streams.audio[0]
        samples = sum(frame.samples for frame in container.decode(stream))
        return stream.codec_context.codec.canonical_name, samples / stream.sample_rate
