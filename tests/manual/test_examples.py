"""Runs the manual's examples as written. Only ids and secrets are filled in.

scripts/check-install runs these on the wheel. ISTER_TEST_MANUAL names another copy of the manual.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import psycopg
import pytest
from graphql import parse, print_ast

from tests.imports.jellyfin import PASSWORD
from tests.manual.machine import Machine
from tests.manual.network import ISSUER, S3_ADDRESS, Network
from tests.manual.pages import ROOT, examples
from tests.support.installation import wait_until
from tests.support.media import write_video
from tests.support.namespaces import unavailable_reason
from tests.support.s3 import IS_REAL, new_bucket
from tests.support.supysonic import supysonic

MANUAL = Path(os.environ.get("ISTER_TEST_MANUAL", ROOT))
DATABASE_URL = os.environ.get("ISTER_TEST_DATABASE_URL")
# What installs, tests or measures Ister, and so would start this test again or leave the machine.
NOT_RUN = re.compile(r"(git|cd|pip|uv|docker|sudo|python|pytest|\.ci/run|\.venv|scripts/(?!ister))")
SERVES = re.compile(r"(\w+=\S+ +)*(scripts/)?ister (serve|web)\b")
ASKS_THE_SERVER = re.compile(r"://\w+:8080")
SCRIPTS = sorted(
    (one for one in examples(MANUAL, "sh") if not all(map(NOT_RUN.match, one.commands))),
    key=lambda one: bool(ASKS_THE_SERVER.search(one.text)),
)
NGINX = """daemon off; master_process off; pid nginx.pid; events {}
http { access_log off; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
  uwsgi_temp_path .; scgi_temp_path .; server { listen 80; %s } }"""

pytestmark = pytest.mark.skipif(
    not os.environ.get("ISTER_TEST_INSTALLED"), reason="scripts/check-install runs these"
)


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    if reason := unavailable_reason():
        pytest.skip(reason)
    root = tmp_path_factory.mktemp("machine")
    text = "\n".join(example.text for example in examples(MANUAL, "sh", "toml"))
    with Network(root, text) as network, Machine(root, network) as made, new_bucket() as bucket:
        bucket.client.create_bucket(Bucket="media")
        film = write_video(root / "Jaws.mkv").read_bytes()
        bucket.client.put_object(Bucket="media", Key="Films/Jaws (1975).mkv", Body=film)
        network.forward(443, bucket.endpoint, address=S3_ADDRESS, tls=True)
        network.forward(9000, bucket.endpoint)
        yield made


def filled_in(text, machine):
    """Put this machine's values where the manual leaves them to the reader."""
    episode, song = machine.rows["Harbour S01E01.mkv"], machine.rows["01.mp3"]
    key, secret = (
        os.environ[name] if IS_REAL else "any"
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
    )
    for pattern, value in {
        r"(?i)(access_key_id\W+)\.\.\.": key,
        r"(?i)(secret_access_key\W+)\.\.\.": secret,
        r"(ISTER_TOKEN=)\.\.\.": machine.token,
        r"(ISTER_TMDB_TOKEN=)\.\.\.": machine.env["ISTER_TMDB_TOKEN"],
        r"(user token )NAME": "ann",
        r"(marks \w+ |/hls/)(ID|\d+)": episode["id"],
        r"(/audio/)(ID|\d+)": song["id"],
        r"(podcast remove )ID": "$(ister podcast list | grep -om1 '^ *[0-9]\\+')",
        r"(ffplay )": "-autoexit -t 1 ",
    }.items():
        text = re.sub(pattern, lambda found, value=value: found[1] + value, text)
    return text


def serve(machine):
    if not (machine.server and machine.port == 8080 and machine.server.args[-2].endswith("web")):
        machine.reset()
        machine.start("exec ister web")


def prepare_for(text, machine):
    if ASKS_THE_SERVER.search(text):
        return serve(machine)
    machine.reset(empty=bool(re.search(r"(serve|scan) ~/Media|user add ann", text)))
    if "--only" in text and "user add ann" in text:
        machine.run("ister scan --quick ~/Media && ister scan --quick ~/Kids --type movie")
    if "postgresql://" in text:
        if not DATABASE_URL:
            pytest.skip("scripts/with-services has PostgreSQL and Redis")
        with psycopg.connect(DATABASE_URL, autocommit=True) as server:
            server.execute("DROP DATABASE IF EXISTS ister WITH (FORCE)")
            server.execute("CREATE DATABASE ister")
    if "import subsonic" in text:
        other = supysonic(machine.home / "Media/Music", machine.root / "other", {"annie": PASSWORD})
        machine.network.forward(4533, machine.enter_context(other))
    return None


@pytest.mark.parametrize("example", SCRIPTS, ids=str)
def test_commands(machine, example):
    prepare_for(example.text, machine)
    exports = ""
    for line in (filled_in(line, machine) for line in example.commands):
        if line.startswith("export "):
            exports += f"{line}\n"
        elif SERVES.match(line):
            before = machine.files(exports)
            machine.start(f"{exports}exec env {line}")
            if re.search(r"serve .*(~/|:/| /)", line):
                wait_until(lambda: has_more(machine.files(exports), before))  # noqa: B023
        elif not NOT_RUN.match(line):
            output = machine.run(exports + line.replace("curl ", "curl --fail "))
            assert '"errors"' not in output
    if ISSUER in example.text and machine.server:
        me = machine.graphql("{ me { email } }", token=machine.network.issuer.token())
        assert me == {"me": {"email": "ann@ister.example"}}


def has_more(files, before):
    return len([row for row in files if row["state"] == "ok"]) > len(before)


@pytest.mark.parametrize("example", examples(MANUAL, "graphql"), ids=str)
def test_queries(machine, example):
    serve(machine)
    [show] = machine.graphql("{ shows { content { id } } }")["shows"]["content"]
    ids = {"sourceId": show["id"], "startId": machine.rows["Harbour S01E01.mkv"]["item_id"]}
    for operation in map(print_ast, parse(example.text).definitions):
        for name, value in ids.items():
            operation = re.sub(rf"\b{name}: \d+", f"{name}: {value}", operation)
        if queue := machine.graphql(operation).get("createPlayQueue"):
            ids |= {"id": queue["id"], "playQueueItemId": queue["currentItemId"]}


@pytest.mark.parametrize("example", examples(MANUAL, "nginx"), ids=str)
def test_proxy(machine, example, tmp_path):
    if not shutil.which("nginx"):
        pytest.skip("needs nginx")
    serve(machine)
    (tmp_path / "nginx.conf").write_text(NGINX % example.text)
    command = ("nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr")
    with subprocess.Popen(machine.network.host.command(*command)) as nginx:
        try:
            wait_until((tmp_path / "nginx.pid").exists)
            card = machine.ask("GET", "/ister/.well-known/ister", port=80).body.decode()
        finally:
            nginx.terminate()
    assert card.splitlines()[2] == "http://127.0.0.1/ister"


@pytest.mark.parametrize("example", examples(MANUAL, "toml"), ids=str)
def test_settings_files(machine, example):
    machine.reset(empty=True)
    machine.data_dir.mkdir()
    (machine.data_dir / "ister.toml").write_text(filled_in(example.text, machine))
    if "[[libraries]]" in example.text:
        machine.run("ister scan --quick")
        assert has_more(machine.files(), [])
    else:
        machine.run("ister library list")
