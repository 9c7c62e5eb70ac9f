"""Turns the remedies that commands print into the buttons and fields of the pages."""

import re

_PROVIDERS = "under Settings, Metadata providers"
IN_PAGES = {
    "Check ISTER_TMDB_TOKEN": f"Check “TMDB token” {_PROVIDERS}",
    "set ISTER_TMDB_TOKEN": f"paste it into “TMDB token” {_PROVIDERS}",
    "Set ISTER_CONTACT to your e-mail address": f"Give “Your e-mail address or site” {_PROVIDERS}",
    "ISTER_METADATA_LANGUAGES holds": "“Languages” holds",
    "ISTER_OFFLINE is set": "“Stay offline” is on",
    "Unset it to fetch metadata": f"Switch it off {_PROVIDERS}",
    "name that network in dlna_allow": "name it in “Only these addresses or subnets” under TVs",
    "The setting dlna_allow is wrong": "“Only these addresses or subnets” is wrong",
    "add the directory again with --follow-symlinks": "tick “Follow links” on the Manage page",
    "say so with `ister scan --confirm-gone`": "press “The files are gone” under Problems",
    "name it: ister scan FOLDER": "choose it under “Add a library”",
    "Add one: ister scan ~/Media": "Choose “Add a library”",
    "name it as a location": "type its path under “Or type a location”",
    "name its folder": "choose that folder itself",
    "See `ister files --state failed`": "See Problems",
    "Run `ister doctor`": "See Health on Home",
}


def in_page_words(message: object) -> str:
    text = re.sub(r"\[Errno \d+\] ", "", str(message))
    for printed, shown in IN_PAGES.items():
        text = text.replace(printed, shown)
    return text
