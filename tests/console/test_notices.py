"""A message reports what is now true, and a remedy names a button or a field."""

import errno
import os
import re
import shutil
from pathlib import Path

import pytest

from ister.accounts.grants import limit_to
from ister.catalog.models import Library, Metadata
from ister.catalog.queries.pictures import shown_images
from ister.catalog.removal import remove_library
from ister.console.remedies import IN_PAGES
from ister.storage.local import LocalStorage
from scanning.scans import request_scan
from tests.console.conftest import Visitor, item
from tests.metadata.conftest import enrich, providers  # noqa: F401
from tests.support import media
from tests.support.catalog import run, run_jobs
from tests.support.stand_ins import Answer


def test_a_setting_that_needs_a_restart_says_so(owner):
    owner.open("/settings")
    assert "Restart Ister to apply “Videos converted" in owner.press("Save", video_encoders="3")
    assert "Restart" not in owner.press("Save", stream_cache_gib="3")
    assert "Nothing was changed" in owner.press("Save", stream_cache_gib="3.0")


def test_edits_say_what_became_of_them(owner, films):
    film = item(title="Salt")
    said = {"description": "One. Two.", "tagline": "Salty", "released": "1995-09-15"}
    Metadata.objects.create(item=film, origin=3, source="TMDB", **said)

    def edit(**typed):
        owner.open(f"/items/{film.pk}/edit")
        return owner.press("Save", **typed)

    assert "Nothing was changed. An empty field shows" in edit(tagline="")
    for date in ("2021-13-45", "2021-02-30", "01/02/2024"):
        assert "must be like" in edit(released=date)
    assert "Saved" in edit(released="1995-09-15", description="One.\r\n\r\nTwo.")
    assert item(pk=film.pk).year == 1995
    assert Metadata.objects.get(origin=0).description == "One.\n\nTwo."


def test_a_picked_match_brings_its_title_year_and_artwork(providers, enrich, owner):  # noqa: F811
    providers.film(1, "Dune", 1984)
    providers.film(2, "Dune: Part One", 2021)
    enrich("movie", "Dune (1984).mkv")
    film = item(title="Dune")
    owner.open(f"/items/{film.pk}/artwork/cover")
    owner.press("Upload", fetch=providers.url("/img/tmdb/w500/chosen.jpg"))
    owner.open(f"/items/{film.pk}/match")
    assert "TMDB has no movie with the id '9'" in owner.press("Use this id", external_id="9")
    assert "Dune: Part One 2021" in owner.press("Use this id", external_id="2")
    run("refresh", "--force")
    assert "Dune: Part One 2021" in owner.open(f"/items/{film.pk}")
    covers = shown_images().filter(item=film, type="cover")
    assert [image.source_uri[-6:] for image in covers] == ["/2.jpg"]
    for status, said in ((500, "it answered 500"), (401, "Check “TMDB token”")):
        providers.routes["/3/movie/2/images"] = Answer(b"{}", status)
        assert said in owner.open(f"/items/{film.pk}/artwork/cover/offers")
    owner.open(f"/items/{film.pk}/match")
    assert "Dune 1984" in owner.press("Match by its files again")


def test_a_match_names_what_still_comes_first(providers, owner, films):  # noqa: F811
    providers.film(7, "Salt Flats", 1994)
    owner.open(f"/items/{item(title='Salt').pk}/match")
    assert "come first: the cover from its files" in owner.press("Use this id", external_id="7")


def test_a_part_leads_to_the_match_of_its_whole(owner, catalog):
    for kind, whole in (("season", "Harbour"), ("episode", "Harbour"), ("track", "Locks")):
        assert f"Match {whole}" in owner.open(f"/items/{item(kind=kind, number=1).pk}/match")


def test_each_remedy_that_is_reworded_is_still_given():
    root = Path(__file__).parents[2]
    files = [
        f for name in ("ister", "scanning", "metadata", "dlna") for f in (root / name).rglob("*.py")
    ]
    source = "".join(file.read_text() for file in files if file.name != "remedies.py")
    joined = re.sub(r'"\n\s*f?"', "", source)
    assert [printed for printed in IN_PAGES if printed not in joined] == []


def test_no_page_gives_a_variable_or_a_flag_as_the_remedy(owner, films, shows, tmp_path):
    (tmp_path / "Shows/Out.mkv").symlink_to(media.write_video(tmp_path / "Elsewhere.mkv"))
    shutil.rmtree(films.location)
    run("scan", "--quick")
    paths = ["/home/checks?again", "/problems?q=out", "/problems/files/skipped/link"]
    paths += [f"/libraries/{films.library_id}/manage", "/problems?q=salt"]
    paths += [f"/items/{item(title='Salt').pk}/match/candidates"]
    for path in paths:
        assert not re.search(r"ISTER_|--[a-z]+-(gone|symlinks)|`ister", owner.open(path)), path
    assert "Unreachable" in owner.open("/problems?q=salt")


def test_a_folder_that_may_not_be_read_gets_its_own_remedy(owner, films, monkeypatch):
    def refuse(*arguments):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))

    monkeypatch.setattr(LocalStorage, "list", refuse)
    request_scan(films, ["Salt (1994)"])
    run_jobs("walk")
    text = owner.open("/problems")
    assert "Let the account that runs Ister read it" in text and "files are gone" not in text


@pytest.fixture
def wizard(owner, films, tmp_path):
    for name in ("Movies/Heat (1995).mkv", "TV/Pier/Pier S01E01.mkv", "Loose (2010).mkv"):
        media.write_video(tmp_path / "New" / name)
    owner.open("/add")
    assert "does not exist" in owner.press("Continue", location="~nobodyhere/x")
    assert "Left out 'Loose" in owner.press("Continue", location=str(tmp_path / "New"))
    return owner


def test_the_wizard_asks_who_may_see_a_library(wizard, user, tmp_path):
    closed = {"0-visible_to_all": False, "1-include": False, "1-name": ""}
    for name, said in (("films", "Type that name"), ("Films", "others see it than you chose")):
        assert said in wizard.press("Add and scan", **closed, **{"0-name": name})
    chosen = {"0-name": "Movies", "0-users": [user.pk]}
    assert "Added Movies (closed)" in wizard.press("Add and scan", **chosen)
    remove_library(Library.objects.get(name="Movies"))
    wizard.open("/add")
    wizard.press("Continue", location=str(tmp_path / "New/Movies"))
    assert "Added Movies (closed)" in wizard.press("Add and scan")
    assert "Movies" in Visitor(user).open("/")


def test_a_limited_user_gets_no_new_library_unasked(user, wizard):
    limit_to(user, [])
    wizard.press("Add and scan", **{"1-users": [user.pk]})
    assert [grant.library.name for grant in user.grants.all()] == ["TV"]


def test_a_library_is_renamed(owner, films, shows):
    owner.open(f"/libraries/{films.library_id}/manage")
    assert "There is a library Shows" in owner.press("Save", name="shows", visible_to_all=False)
    assert "live.js" not in owner.html
    assert Library.objects.get(name="Films").visible_to_all
    remove_library(shows.library)
    assert "Manage Shows" in owner.press("Save", name="Shows")
    run("library", "rename", "Shows", "Cinema")
    assert [library.name for library in Library.objects.all()] == ["Cinema"]
