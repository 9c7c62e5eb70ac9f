"""The game platforms, as data. Free of Django, so that pure code can use it."""

from dataclasses import dataclass
from enum import StrEnum


class GameForm(StrEnum):
    ROM = "ROM"
    PS3_FOLDER = "PS3_FOLDER"
    PC_PORTABLE_ZIP = "PC_PORTABLE_ZIP"
    PC_LINUX_INSTALLER = "PC_LINUX_INSTALLER"
    PC_LINUX_PORTABLE = "PC_LINUX_PORTABLE"
    STEAM = "STEAM"


class LauncherKind(StrEnum):
    RETROARCH = "RETROARCH"
    RPCS3 = "RPCS3"
    NATIVE_WINDOWS = "NATIVE_WINDOWS"
    NATIVE_LINUX = "NATIVE_LINUX"
    STEAM = "STEAM"


@dataclass(frozen=True, slots=True)
class Platform:
    """`id` is what the catalog stores and commands print; `api_name` is what players see.

    A folder matches one of `folder_names` whatever its case, punctuation and maker's name.
    """

    id: str
    api_name: str
    folder_names: tuple[str, ...]
    entry_extensions: tuple[str, ...] = ()
    companion_extensions: tuple[str, ...] = ()
    launcher: LauncherKind = LauncherKind.RETROARCH
    core: str | None = None
    form: GameForm = GameForm.ROM

    def form_of(self, extension: str) -> GameForm:
        return GameForm.PC_LINUX_INSTALLER if extension == "sh" else self.form


def _emulated(
    id: str, api_name: str, core: str, folders: str, entries: str, companions: str = ""
) -> Platform:
    return Platform(
        id,
        api_name,
        tuple(folders.split(", ")),
        tuple(entries.split()),
        tuple(companions.split()),
        core=core,
    )


# fmt: off
_PLATFORMS = (
    _emulated("nes", "NES", "mesen",
              "nes, fc, fds, famicom, nintendo entertainment system, famicom disk system, "
              "family computer disk system", "nes fds unf zip 7z"),
    _emulated("snes", "SNES", "snes9x",
              "snes, sfc, sfam, super nintendo, super nes, super famicom, "
              "super nintendo entertainment system", "sfc smc zip 7z"),
    _emulated("n64", "N64", "mupen64plus_next", "n64, nintendo 64", "z64 n64 v64 zip 7z"),
    _emulated("gb", "GB", "gambatte", "gb, game boy", "gb zip 7z"),
    _emulated("gbc", "GBC", "gambatte", "gbc, game boy color, game boy colour", "gbc gb zip 7z"),
    _emulated("gba", "GBA", "mgba", "gba, game boy advance", "gba zip 7z"),
    _emulated("nds", "NDS", "melonds", "nds, ds, nintendo ds", "nds zip 7z"),
    _emulated("ps1", "PSX", "swanstation", "psx, ps1, ps, psone, playstation, playstation 1",
              "cue chd pbp iso m3u", "bin sub img ccd sbi"),
    _emulated("ps2", "PS2", "pcsx2", "ps2, playstation 2", "iso chd cso m3u"),
    _emulated("gamecube", "GC", "dolphin", "gc, gamecube, ngc, gcn", "iso gcm rvz gcz ciso m3u"),
    _emulated("wii", "WII", "dolphin", "wii", "iso rvz wbfs wia wad m3u"),
    Platform("ps3", "PS3", ("ps3", "playstation 3"),
             launcher=LauncherKind.RPCS3, form=GameForm.PS3_FOLDER),
    Platform("pc", "PC", ("pc", "windows", "win"), ("zip",),
             launcher=LauncherKind.NATIVE_WINDOWS, form=GameForm.PC_PORTABLE_ZIP),
    Platform("linux", "LINUX", ("linux",), ("sh", "tar", "tgz", "tar.gz", "tar.xz"),
             launcher=LauncherKind.NATIVE_LINUX, form=GameForm.PC_LINUX_PORTABLE),
    Platform("steam", "STEAM", ("steam", "steamlibrary"),
             launcher=LauncherKind.STEAM, form=GameForm.STEAM),
    _emulated("genesis", "GENESIS", "genesis_plus_gx",
              "genesis, megadrive, md, gen, mega drive - genesis, genesis-slash-megadrive",
              "md gen smd bin zip 7z"),
    _emulated("saturn", "SATURN", "mednafen_saturn", "saturn, ss",
              "cue chd iso m3u", "bin sub img ccd"),
    _emulated("dreamcast", "DREAMCAST", "flycast", "dreamcast, dc",
              "gdi cdi chd cue m3u", "bin raw"),
    _emulated("psp", "PSP", "ppsspp", "psp, playstation portable", "iso cso pbp chd"),
)
# fmt: on

PLATFORMS = {platform.id: platform for platform in _PLATFORMS}
