"""`ister serve` on a LAN of namespaces, with other people's programs as its clients."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dlna.upnp.services import DEVICE_TYPE
from tests.support import namespaces
from tests.support.installation import Installation, wait_until
from tests.support.media import write_audio, write_video
from tests.support.namespaces import ADDRESS, INTERFACE, NEIGHBOUR_ADDRESS, Host, Namespace

pytestmark = pytest.mark.xdist_group("lan")
LOCATION = f"http://{ADDRESS}:8200/description.xml"
STATUS_OF = """
import http.client, sys
connection = http.client.HTTPConnection(sys.argv[1], 8200, timeout=20)
connection.request("GET", "/description.xml")
print(connection.getresponse().status)
"""


class Lan:
    def __init__(self, folder, installation):
        self.installation = installation
        self.host = installation.enter_context(Host())
        self.media = write_video(folder / "media/Film.mkv").parent
        self._log = folder / "peer.jsonl"
        peer = sys.executable, "-P", Path(__file__).with_name("peer.py"), NEIGHBOUR_ADDRESS
        with self._log.open("w") as log:
            process = subprocess.Popen(self.host.neighbour.command(*peer), stdout=log)
        installation.callback(process.wait)
        installation.callback(process.terminate)
        wait_until(lambda: self.heard("listening"))
        installation.run("library", "add", "Home", self.media, "--type", "folder", "--dlna")
        self.scan()
        with self.host.entered():
            self.server = installation.start("web")

    def scan(self):
        self.installation.run("scan", "--quick")

    def heard(self, kind):
        lines = map(json.loads, self._log.read_text().split("\n")[:-1])
        return [line for line in lines if line["kind"] == kind]

    def url_of(self, title):
        return wait_until(
            lambda: [e["urls"][title] for e in self.heard("event") if title in e["urls"]]
        )[0]

    def run(self, *command, on=None):
        if not shutil.which(command[0]):
            pytest.skip(f"{command[0]} is not installed")
        machine = on or self.host.neighbour
        return subprocess.check_output(machine.command(*command), text=True, timeout=60)


@pytest.fixture(scope="module")
def lan(tmp_path_factory):
    if reason := namespaces.unavailable_reason():
        pytest.skip(reason)
    with Installation(tmp_path_factory.mktemp("installation"), migrated=True) as installation:
        yield Lan(tmp_path_factory.mktemp("lan"), installation)


def test_a_control_point_discovers_browses_searches_and_hears_of_changes(lan):
    [found] = wait_until(lambda: lan.heard("found"))
    assert len(found["locations"]) == 6
    assert set(found["locations"].values()) == {LOCATION}
    assert lan.url_of("Film.mkv").startswith(f"http://{ADDRESS}:8200/")
    assert lan.heard("event")[0]["libraries"] == ["Home"]
    write_audio(lan.media / "New.mp3")
    lan.scan()
    assert lan.url_of("New.mp3").endswith(".mp3")


def test_gupnp_discovers_it(lan):
    lan.url_of("Film.mkv")
    assert LOCATION in lan.run("gssdp-discover", "-i", INTERFACE, "-n", "1", "-t", DEVICE_TYPE)


def test_gupnp_browses_it(lan):
    command = "/usr/bin/python3", "-I", Path(__file__).with_name("gupnp_peer.py")
    if not shutil.which(command[0]) or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("python3-gi, gir1.2-gupnp-1.6 or gir1.2-gupnp-av-1.0 is not installed")
    url = lan.url_of("Film.mkv")
    assert f"Film.mkv video/x-matroska {url}" in lan.run(*command, INTERFACE)


def test_ffmpeg_plays_what_is_listed(lan):
    def checksum(source):
        return lan.run("ffmpeg", "-nostdin", "-v", "error", "-i", source, "-f", "md5", "-")

    assert checksum(lan.url_of("Film.mkv")) == checksum(lan.media / "Film.mkv")


def test_another_subnet_is_served_only_when_allowed(lan):
    lan.url_of("Film.mkv")
    settings = lan.installation.data_dir / "ister.toml"
    with Namespace() as far:
        lan.host.connect(far, "wan0", "10.78.0.1/32", "10.79.0.2/32")
        lan.host.ip("route add 10.79.0.2 dev wan0")
        far.ip("route add 10.78.0.1 dev wan0")

        def status():
            return lan.run(sys.executable, "-Sc", STATUS_OF, "10.78.0.1", on=far).strip()

        assert status() == "403"
        settings.write_text(f'dlna_allow = ["10.79.0.0/24", "{NEIGHBOUR_ADDRESS}"]')
        wait_until(lambda: status() == "200")
    settings.unlink()


def test_it_announces_a_new_address_and_says_goodbye(lan):
    lan.url_of("Film.mkv")
    lan.host.ip(
        f"address del {ADDRESS}/24 dev {INTERFACE}", f"address add 10.77.0.9/24 dev {INTERFACE}"
    )
    wait_until(lambda: any("//10.77.0.9:8200/" in line["location"] for line in lan.heard("alive")))
    before = len(lan.heard("byebye"))
    lan.server.terminate()
    assert lan.server.wait(30) == 0
    wait_until(lambda: len({line["target"] for line in lan.heard("byebye")[before:]}) == 6)
    assert "Traceback" not in lan.installation.log.read_text()
