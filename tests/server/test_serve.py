"""The main job, through real processes: a worker, a broker and the folder watch."""

import json
import signal
import socket

import psutil

from tests.support.installation import wait_until
from tests.support.media import write_audio, write_video

TRACKS = "{ tracks { content { metadata { title } mediaFile { id } } } }"


def children(ister):
    return {child.cmdline()[3]: child for child in psutil.Process(ister.process.pid).children()}


def are_gone(processes):
    return not psutil.wait_procs(processes, 0)[1] or all(
        not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in processes
    )


def test_one_command_scans_serves_follows_changes_and_stops(ister, tmp_path):
    song = write_audio(tmp_path / "Media/Music/Ann/Tide/01.mp3", title="Ebb")
    client = ister.serve(tmp_path / "Media")

    def titles():
        return sorted(
            t["metadata"][0]["title"] for t in client.graphql(TRACKS)["tracks"]["content"]
        )

    wait_until(lambda: titles() == ["Ebb"])
    assert "is running on" in ister.run("serve", "--port", client.port, check=False).stderr
    file_id = client.graphql(TRACKS)["tracks"]["content"][0]["mediaFile"][0]["id"]
    part = client.get(f"/mediaFile/{file_id}/download", {"Range": "bytes=10-19"})
    assert (part.status, part.body) == (206, song.read_bytes()[10:20])

    write_audio(tmp_path / "Media/Music/Bob/New folder/01.flac", title="Flow")
    wait_until(lambda: titles() == ["Ebb", "Flow"], timeout_s=45)  # Sooner than any poll.

    for child in map(children(ister).get, ("worker", "web")):
        child.kill()
    write_video(tmp_path / "Later/Up (2009).mkv")
    ister.run("library", "add", "Later", tmp_path / "Later", "--type", "movie")
    wait_until(lambda: ister.is_up(client))
    wait_until(lambda: client.graphql("{ movies { totalElements } }")["movies"]["totalElements"])

    family = psutil.Process(ister.process.pid).children(recursive=True)
    ister.process.send_signal(signal.SIGTERM)
    assert ister.process.wait(30) == 0
    wait_until(lambda: are_gone(family))
    assert "Traceback" not in ister.log.read_text()
    assert "Warm shutdown" not in ister.log.read_text()
    assert (ister.data_dir / "secret_key").stat().st_mode & 0o777 == 0o600


def test_errors_are_one_line(ister, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        arguments = ("serve", "--host", "127.0.0.1", "--port", taken.getsockname()[1])
        results = {"--port": ister.run(*arguments, check=False)}
    ister.env["ISTER_DATABASE_URL"] = "postgresql://ann:secret@127.0.0.1:1/ister"
    results["ISTER_DATABASE_URL"] = ister.run("files", check=False)
    (ister.data_dir / "ister.toml").write_text("port: 1")
    results["ister.toml"] = ister.run("files", check=False)
    for remedy, result in results.items():
        assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
        assert remedy in result.stderr and "secret" not in result.stderr


def test_explain_answers_each_line_of_its_input(ister):
    lines = "\ufeffHarbour/Season 1/s01e02.mkv\r\n\nnotes.txt"
    output = ister.run("explain", "--type", "show", "--json", "-", stdin=lines).stdout
    assert [json.loads(line)["type"] for line in output.splitlines()] == [
        "episode",
        "ignored",
        "ignored",
    ]


def test_help_lists_the_commands_and_makes_no_data_folder(ister, tmp_path):
    ister.env |= {"ISTER_DATA_DIR": str(tmp_path / "new")}
    ister.env |= {"ISTER_DATABASE_URL": "postgresql://127.0.0.1:1/ister"}
    listing = ister.run("--help").stdout
    assert "Runs everything" in listing and "podcast" in listing and "runserver" not in listing
    assert "--quick" in ister.run("scan", "--help").stdout
    assert not (tmp_path / "new").exists()
