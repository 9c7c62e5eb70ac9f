"""Settings from the environment and from `ister.toml` in the data folder.

Each feature declares its own as a `Config` in a module named `config`. The field `tmdb_token`
is the key `tmdb_token` in the file, and the variable `ISTER_TMDB_TOKEN`, which wins.
"""

import os
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, get_origin

import msgspec

from ister.errors import IsterError

PREFIX = "ISTER_"


class Config(msgspec.Struct, frozen=True, kw_only=True):
    """A group of settings."""


class DirectoryConfig(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    location: str
    name: str | None = None
    follow_symlinks: bool = False
    connection: str | None = None


class LibraryConfig(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    type: str
    directories: tuple[str | DirectoryConfig, ...] = ()
    dlna: bool | None = None


class CoreConfig(Config, frozen=True):
    database_url: str | None = None
    broker_url: str | None = None
    secret_key: str | None = None
    server_name: str = "Ister"
    node_name: str | None = None
    node_url: str | None = None
    trusted_proxies: tuple[str, ...] = ()  # Addresses and networks, besides loopback.
    offline: bool = False
    log_level: str = "INFO"
    libraries: tuple[LibraryConfig, ...] = ()


ConfigT = TypeVar("ConfigT", bound=Config)


def data_dir() -> Path:
    if named := os.environ.get("ISTER_DATA_DIR"):
        return Path(named).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path("ister", appauthor=False)


def config_path() -> Path:
    return data_dir() / "ister.toml"


def read(group: type[ConfigT]) -> ConfigT:
    """Return the current values of a group; an edit of the file shows at once."""
    in_file = file_values()
    values = {}
    for name, kind in _field_types(group).items():
        variable = PREFIX + name.upper()
        if text := os.environ.get(variable):
            is_list = get_origin(kind) in (tuple, list)
            value = [part.strip() for part in text.split(",")] if is_list else text
            values[name] = _convert(value, kind, variable)
        elif name in in_file:
            values[name] = _convert(in_file[name], kind, f"{name} in {config_path()}")
    return group(**values)


def file_values() -> dict[str, Any]:
    path = config_path()
    try:
        return _parse(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise IsterError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise IsterError(f"{path} is not UTF-8, as TOML requires. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise IsterError(f"{path} is not valid TOML: {error}.") from error


def known_keys() -> set[str]:
    from ister.discovery import modules_named

    modules_named("config")
    return {name for group in Config.__subclasses__() for name in group.__struct_fields__}


def refuse_unknown_keys() -> None:
    """A misspelt key would otherwise leave its setting at the default without a word."""
    if not (keys := file_values().keys() - set(CoreConfig.__struct_fields__)):
        return
    from difflib import get_close_matches

    known = known_keys()
    for key in sorted(keys - known):
        similar = get_close_matches(key.lower().removeprefix(PREFIX.lower()), known, n=1)
        remedy = f"Did you mean {similar[0]}?" if similar else "Remove it."
        raise IsterError(f"{config_path()} has the unknown key {key!r}. {remedy}")


@lru_cache(maxsize=1)
def _parse(content: bytes) -> dict[str, Any]:
    return tomllib.loads(content.decode("utf-8-sig"))


@lru_cache
def _field_types(group: type[Config]) -> dict[str, Any]:
    return {field.name: field.type for field in msgspec.structs.fields(group)}


def _convert(value: object, kind: Any, origin: str) -> Any:
    if kind is bool and isinstance(value, str):
        value = {"yes": True, "on": True, "no": False, "off": False}.get(value.lower(), value)
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise IsterError(f"The setting {origin} is wrong: {error}.") from error
