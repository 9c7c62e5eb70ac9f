"""First run, libraries, problems, users and settings, through their forms."""

import re
import shutil
import tomllib
from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone

import scanning
from ister.accounts.models import User
from ister.accounts.tokens import user_of_api_token
from ister.catalog.models import File, Library
from ister.console import first_run
from ister.console.causes import cause_named
from ister.jobs import todo
from ister.jobs.models import Job
from tests.console.conftest import Visitor
from tests.support import media
from tests.support.catalog import run_jobs, scan

PASSWORDS = {"password": "eight or more", "repeated": "eight or more"}
SCAN = ("walk", "read", "game_trees", "register", "sidecars", "tidy")


def test_only_the_printed_link_makes_the_first_admin_and_only_once(db, capsys):
    stranger, founder, late = Visitor(), Visitor(), Visitor()
    assert "Open the link" in stranger.open("/")
    first_run.announce("http://host")
    link = capsys.readouterr().out.split("http://host")[1].strip()
    assert "wrong or has been used" in stranger.open(link[:-1])
    late.open(link)
    founder.open(link)
    assert "differ" in founder.press(
        "Create the account", name="Ada", **PASSWORDS | {"repeated": "x"}
    )
    assert founder.value("name") == "Ada"
    assert "Where is your media?" in founder.press("Create the account", **PASSWORDS)
    assert "has been used" in late.press("Create the account", name="Eve", **PASSWORDS)
    assert list(User.objects.values_list("name", "is_admin")) == [("Ada", True)]
    first_run.announce("http://host")
    assert capsys.readouterr().out == ""


def test_libraries_are_added_all_or_none_and_shared_only_if_ticked(owner, tmp_path, films):
    media.write_video(tmp_path / "New/Movies/Heat (1995).mkv")
    media.write_audio(tmp_path / "New/Music/Band/Album/01 Song.mp3")
    owner.open("/add")
    assert "does not exist" in owner.press("Continue", location="/no/such/place")
    assert "part of the library Films" in owner.press("Continue", location=films.location)
    owner.press("Continue", location="smb://ann:hunter2@host/share")
    assert "hunter2" not in owner.html
    owner.press("Continue", location=str(tmp_path / "New"))
    assert "has the type movie" in owner.press("Add and scan", **{"1-name": "Films"})
    assert Library.objects.count() == 1
    assert "Added Movies, Songs" in owner.press(
        "Add and scan", **{"1-name": "Songs", "1-dlna": True}
    )
    shared = dict(Library.objects.values_list("name", "dlna"))
    assert shared == {"Films": False, "Movies": False, "Songs": True}


def test_home_shows_rate_and_time_left_and_cancels(owner, films):
    job = Job.objects.filter(pk=todo.request("read", films.pk).pk)
    began = timezone.now() - timedelta(seconds=100)
    job.update(serving=1, started_at=began, progress_done=500, progress_total=3500)
    assert "500 of 3,500 5 a second · about 10 min left" in owner.open("/")
    seen = owner.client.get("/home/new")["X-Seen"]
    assert owner.client.get("/home/new", headers={"X-Seen": seen}).status_code == 204
    owner.press("Cancel", csrfmiddlewaretoken=owner.value("csrfmiddlewaretoken"))
    assert not todo.pending_jobs().filter(directory=films).exists()


def test_a_library_is_closed_granted_and_removed(owner, user, films, tmp_path):
    guest, page = Visitor(user), f"/libraries/{films.library_id}"
    owner.open(f"{page}/manage")
    owner.press("Save", visible_to_all=False, stages=["crop"])
    assert "Salt" not in guest.open(page)
    assert Library.objects.get().disabled_stages == ["blurhash", "stills", "subtitles"]
    owner.open(f"/users/{user.pk}")
    owner.press("Save", libraries=[films.library_id])
    assert "Salt" in guest.open(page)
    assert "are kept" in owner.open(f"{page}/remove")
    assert "No libraries yet" in owner.press("Remove")
    assert (tmp_path / "Films/notes.docx").exists()


def test_problems_name_each_cause_and_find_a_file(owner, films):
    text = owner.open("/problems")
    assert "1 failed 0 missing 1 skipped" in text and "Damaged or encrypted" in text
    assert "does not read .docx" in owner.open("/problems?q=C:\\Films\\NOTES")
    assert "In the catalog" in owner.open("/problems?q=salt 1994")
    assert "No scan has seen" in owner.open("/problems?q=pepper")
    owner.open("/problems/files/failed/damaged")
    owner.press("Try again")
    assert File.objects.get(state="failed").read_version == 0
    run_jobs(*SCAN)
    assert File.objects.get(state="failed").read_version > 0


def test_a_bios_is_no_file_to_fix(owner, tmp_path):
    media.write_bytes(tmp_path / "gba/[BIOS] Boot.gba", b"rom")
    scan(tmp_path, "game")
    text = owner.open("/problems")
    assert "Files to fix" not in text and "Nothing to fix BIOS files" in text


def test_every_cause_that_a_name_can_get_is_explained():
    sources = "".join(path.read_text() for path in Path(scanning.__file__).parent.rglob("*.py"))
    codes = set(re.findall(r'Ignored\(\s*"([a-z-]+)"', sources))
    assert {"bios", "too-long"} < codes
    codes -= {"game-tree", "no-name"}  # No stored file has these.
    assert [code for code in codes if cause_named(code).remedy == cause_named("?").remedy] == []


def test_files_go_missing_only_once_an_admin_says_so(owner, films):
    shutil.rmtree(films.location)
    owner.open(f"/libraries/{films.library_id}")
    owner.press("Scan")
    run_jobs(*SCAN)
    assert "its disk may be offline" in owner.open("/problems")
    owner.press("Try again")
    run_jobs(*SCAN)
    assert not File.objects.filter(state="missing").exists()
    owner.press("The files are gone")
    run_jobs(*SCAN)
    assert "4 missing" in owner.open("/problems")


def test_a_job_that_gave_up_is_replayed(owner, films):
    Job.objects.filter(stage="read").update(given_up=True, error="Disk on fire")
    assert "Reading files in Films Disk on fire" in owner.open("/problems")
    assert "1 job will run again" in owner.press("Replay all")
    assert todo.due_jobs().filter(stage="read").exists()


def test_users_are_added_shut_out_and_removed_but_an_admin_stays(owner, admin):
    owner.open("/users")
    assert "exists already" in owner.press("Add user", name="ADMIN", password="eight or more")
    assert "eight or more" not in owner.html
    owner.press("Add user", name="Ben", password="eight or more")
    ben = User.objects.get(name="Ben")
    guest = Visitor(ben)
    owner.open(f"/users/{admin.pk}")
    assert "only admin" in owner.press("Save", is_admin=False)
    owner.open(f"/users/{ben.pk}")
    owner.press("Save", is_active=False)
    assert "Sign in" in guest.open("/")
    owner.open(f"/users/{ben.pk}")
    assert "Removed Ben" in owner.press("Remove this user")
    assert list(User.objects.filter(is_admin=True)) == list(User.objects.all()) == [admin]


def test_own_password_and_tokens(user, admin):
    visitor = Visitor(user)
    visitor.open("/account")
    assert "not your current" in visitor.press("Change password", current="no", **PASSWORDS)
    assert "Changed" in visitor.press("Change password", current="user's password", **PASSWORDS)
    visitor.press("Make a token", label="Script")
    token = visitor.page.get_element_by_id("new-token").value
    assert user_of_api_token(token).check_password(PASSWORDS["password"])
    assert "Script" in visitor.open("/account") and token not in visitor.html
    visitor.press("Revoke")
    assert user_of_api_token(token) is None
    others = admin.api_tokens.create(digest="x")
    form = {"csrfmiddlewaretoken": visitor.value("csrfmiddlewaretoken")}
    assert visitor.client.post(f"/tokens/{others.pk}/revoke", form).status_code == 404


def test_settings_change_only_what_was_changed(owner, data_dir):
    file = data_dir / "ister.toml"
    file.write_text('# Mine\nvideo_encoders = 3\n[s3.nas]\nregion = "x"\n')
    owner.open("/settings")
    owner.press("Save", server_name='The "Den"', watch=False, video_encoders="")
    expected = {"server_name": 'The "Den"', "watch": False, "s3": {"nas": {"region": "x"}}}
    assert tomllib.loads(file.read_text()) == expected and "# Mine" in file.read_text()


def test_a_secret_is_never_shown_and_a_variable_wins(owner, data_dir):
    assert "ISTER_OFFLINE sets this" in owner.open("/settings/providers")
    owner.press("Save", tmdb_token=" hunter2 ")
    owner.press("Save", metadata_languages="nl, en")
    stored = tomllib.loads((data_dir / "ister.toml").read_text())
    assert stored == {"tmdb_token": "hunter2", "metadata_languages": ["nl", "en"]}
    assert "hunter2" not in owner.html
    owner.press("Save", tmdb_token_forgotten=True)
    assert "hunter2" not in (data_dir / "ister.toml").read_text()


WRONG = {
    "no number": ("/settings", "analysis_jobs", "many", "Expected a whole number"),
    "out of range": ("/settings", "video_encoders", "0", ">= 1"),
    "no end": ("/settings", "stream_cache_gib", "inf", "a number up to"),
    "no code": ("/settings/providers", "metadata_country", "Netherlands", "two letters"),
    "no language": ("/settings/providers", "metadata_languages", "en, elvish", "'elvish'"),
    "no subnet": ("/tvs", "dlna_allow", "kitchen", "addresses or subnets"),
}


@pytest.mark.parametrize(("path", "key", "typed", "said"), WRONG.values(), ids=WRONG)
def test_a_wrong_setting_is_named_and_kept_in_the_form(owner, data_dir, path, key, typed, said):
    owner.open(path)
    assert said in owner.press("Save", **{key: typed})
    assert owner.value(key) == typed and not (data_dir / "ister.toml").exists()
