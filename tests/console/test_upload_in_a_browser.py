"""The Upload page in Chromium."""

import os
import re

import pytest

from ister.catalog.models import Folder
from tests.console.test_in_a_browser import check_access, tab, visit  # noqa: F401
from tests.support import media
from tests.support.browser import browser, page  # noqa: F401
from tests.support.catalog import run_jobs, scan
from tests.support.client import Client
from tests.support.installation import free_port, wait_until

CHUNK = 5 * 2**20
FILM = "Heat (1995)/Heat (1995).mkv"


@pytest.fixture(autouse=True)
def small_chunks(data_dir):
    (data_dir / "ister.toml").write_text("upload_chunk_mib = 5\nupload_keep_free_mib = 0\n")


@pytest.fixture
def interrupted(visit, tab, films, tmp_path):  # noqa: F811
    """A film of which one chunk has arrived, on a page that has forgotten it."""
    source = media.write_bytes(tmp_path / FILM, os.urandom(CHUNK + 2**20))
    media.write_bytes(source.with_name("notes.docx"), b"x")
    held = []
    tab.route(re.compile("offset=[1-9]"), lambda route: held.append(route))
    visit("/upload")
    tab.set_input_files("#folder", source.parent)
    tab.get_by_text("1 file to send, 6.0 MB").wait_for()
    tab.get_by_text("Not sent").wait_for()
    check_access(tab)
    tab.fill("#parent", "Crime")
    tab.get_by_role("button", name="Upload").click()
    wait_until(lambda: tab.title() and held, 20)
    tab.get_by_role("button", name="Pause").click()
    tab.get_by_role("button", name="Resume").wait_for()
    tab.evaluate("localStorage.clear()")
    tab.reload()
    tab.unroute_all()
    return source


@pytest.mark.parametrize(("is_same", "sent"), [(True, [CHUNK]), (False, [0, CHUNK])])
def test_a_resume_proves_that_it_is_the_same_file(tab, interrupted, tmp_path, is_same, sent):  # noqa: F811
    if not is_same:
        interrupted.write_bytes(os.urandom(CHUNK + 2**20))
        os.utime(interrupted, (0, 0))
    offsets = []
    tab.on("request", lambda request: offsets.extend(re.findall(r"offset=(\d+)", request.url)))
    check_access(tab)
    tab.get_by_role("button", name="Resume").click()
    tab.get_by_text("5.0 MB of 6.0 MB").wait_for()
    tab.get_by_text("Partly sent").wait_for()
    assert tab.input_value("#parent") == "Crime"
    tab.set_input_files("#files", interrupted.with_name("notes.docx"))
    tab.get_by_text("is not among these").wait_for()
    tab.set_input_files("#folder", interrupted.parent)
    tab.get_by_text("1 of 1 file arrived").wait_for()
    assert list(map(int, offsets)) == sent
    assert tab.get_by_text("sent from its start").count() == (not is_same)
    assert (tmp_path / "Films/Crime" / FILM).read_bytes() == interrupted.read_bytes()
    run_jobs("walk")
    tab.get_by_role("link", name="Show what arrived").click()
    tab.wait_for_url(f"**/folders/{Folder.objects.get(path='Crime/Heat (1995)').pk}")


def test_giving_up_an_unfinished_upload_frees_its_files(tab, interrupted):  # noqa: F811
    tab.on("dialog", lambda dialog: dialog.accept())
    tab.fill("#parent", "Crime")
    tab.set_input_files("#folder", interrupted.parent)
    tab.get_by_text("In another upload").wait_for()
    tab.get_by_role("button", name="Give up").click()
    tab.get_by_text("1 file to send").wait_for()
    assert not tab.get_by_text("Unfinished uploads").is_visible()


def test_the_preview_says_where_files_land_and_what_they_become(visit, tab, films, tmp_path):  # noqa: F811
    media.write_video(tmp_path / "TV/Severance (2022)/Severance S01E01.mkv")
    scan(tmp_path / "TV", "show")
    files = [media.write_video(tmp_path / f"new/Severance S01E0{n}.mkv") for n in (3, 1, 2)]
    files.append(media.write_bytes(tmp_path / "new/Severance S01E04.mkv", b""))
    visit("/upload")
    tab.set_input_files("#files", files)
    tab.get_by_text("3 files to send").wait_for()
    assert tab.locator("#directory option:checked").inner_text().startswith("TV")
    tab.get_by_text("The file is empty").wait_for()
    tab.fill("#parent", "Severance (2021)")
    tab.get_by_text('The library has "Severance (2022)"').first.wait_for()
    tab.fill("#parent", "Severance (2022)")
    tab.check("#overwrite")
    tab.get_by_text("Will be replaced").wait_for()
    assert tab.get_by_text("Joins the show").count() == 3
    assert tab.locator("#entries .path").all_inner_texts() == [
        f"Severance (2022)/Severance S01E0{n}.mkv" for n in (1, 2, 3, 4)
    ]
    tab.select_option("#directory", index=0)
    tab.fill("#parent", "")
    tab.get_by_text("It looks like an episode").first.wait_for()


def test_an_upload_goes_on_through_a_restart_of_the_server(ister, page, tmp_path):  # noqa: F811
    data = os.urandom(2 * CHUNK)
    (root := tmp_path / "Films").mkdir()
    ister.env |= {"ISTER_UPLOAD_KEEP_FREE_MIB": "0", "ISTER_UPLOAD_CHUNK_MIB": "5"}
    ister.run("library", "add", "Films", root, "--type", "movie")
    ister.run("user", "add", "ann", "--admin", "--password-stdin", stdin="a long password")
    client = Client(free_port())

    def start():
        ister.process = ister.start("web", "--host", "127.0.0.1", "--port", client.port)
        wait_until(lambda: ister.is_up(client))

    start()
    page.goto(f"{client.url}/upload")
    page.fill("[name=username]", "ann")
    page.fill("[name=password]", "a long password")
    page.keyboard.press("Enter")
    # A user reaches the file input only through this button, once the script has started.
    wait_until(lambda: page.locator("[data-opens=files]").evaluate("button => !!button.onclick"))
    page.set_input_files("#files", media.write_bytes(tmp_path / "Heat (1995).mkv", data))
    page.get_by_text("1 file to send").wait_for()
    network = page.context.new_cdp_session(page)
    pace = {"offline": False, "latency": 0, "downloadThroughput": -1}
    network.send("Network.emulateNetworkConditions", pace | {"uploadThroughput": 2**20})
    page.get_by_role("button", name="Upload").click()
    wait_until(lambda: page.title() and any(p.stat().st_size for p in root.rglob("*.part")))
    ister.process.terminate()
    ister.process.wait()
    network.send("Network.emulateNetworkConditions", pace | {"uploadThroughput": -1})
    start()
    page.get_by_text("1 of 1 file arrived").wait_for()
    assert (root / "Heat (1995).mkv").read_bytes() == data
    assert "Traceback" not in ister.log.read_text()
