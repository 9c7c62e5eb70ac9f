"""Configuration, as people write it."""

import pytest

from ister import config
from ister.catalog.models import Directory, Library
from ister.datafolder import kept_value
from ister.errors import IsterError
from ister.startup import prepare

pytestmark = pytest.mark.django_db
FILMS = '[[libraries]]\nname = "Films"\ntype = "movie"\ndirectories = ["/media/films"]\n'


def test_declared_libraries_are_made_and_updated(data_dir):
    (data_dir / "ister.toml").write_text(FILMS.replace("\n", "\r\n"), encoding="utf-8-sig")
    prepare()
    more = FILMS.replace(
        '"]', '", {location = "/media/more", follow_symlinks = true}]\ndlna = true'
    )
    (data_dir / "ister.toml").write_text(more)
    prepare()
    assert Library.objects.get().dlna
    declared = Directory.objects.filter(purpose="library").values_list(
        "location", "follow_symlinks"
    )
    assert dict(declared) == {"/media/films": False, "/media/more": True}
    assert (data_dir / "cache").is_dir()


WRONG = {
    "two types": (FILMS + FILMS.replace("movie", "show").replace("/films", "/tv"), "has the type"),
    "one folder twice": (FILMS + FILMS.replace("Films", "Kids"), "already belongs"),
    "nested folders": (FILMS + FILMS.replace("Films", "All").replace("/films", ""), "overlaps"),
    "unknown type": (FILMS.replace("movie", "film"), "no library type"),
    "relative path": (FILMS.replace("/media/", ""), "absolute"),
    "misspelt key": ('node_nmae = "a"', "Did you mean node_name"),
    "misspelt library key": (FILMS + "dnla = true", "dnla"),
    "wrong value": ('offline = "perhaps"', "offline"),
    "not TOML": ("offline: 1", "line 1"),
}


@pytest.mark.parametrize(("text", "cause"), WRONG.values(), ids=WRONG)
def test_contradictory_configuration_is_refused_whole(data_dir, monkeypatch, text, cause):
    monkeypatch.delenv("ISTER_OFFLINE")
    (data_dir / "ister.toml").write_text(text)
    with pytest.raises(IsterError, match=cause):
        prepare()
    assert not Library.objects.exists()


def test_the_environment_wins_over_the_file(data_dir, monkeypatch):
    (data_dir / "ister.toml").write_text('server_name = "File"\nnode_url = "http://a"')
    monkeypatch.setenv("ISTER_SERVER_NAME", "Variable")
    core = config.read(config.CoreConfig)
    assert (core.server_name, core.node_url) == ("Variable", "http://a")


def test_a_kept_value_is_made_once_and_for_its_owner_alone(data_dir):
    assert [kept_value("key", lambda text=text: text) for text in "ab"] == ["a", "a"]
    assert (data_dir / "key").stat().st_mode & 0o777 == 0o600
