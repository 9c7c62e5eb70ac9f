"""URL resolution and redaction, and which addresses are public."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ister.net import urls
from ister.net.transfer import is_public

BASE = "http://u:p@tv.test/a/b/list.m3u?old=1"
RESOLVED = {
    "sibling": ("x.ts", "http://u:p@tv.test/a/b/x.ts"),
    "parent": ("../x.ts", "http://u:p@tv.test/a/x.ts"),
    "above the root": ("../../../../x", "http://u:p@tv.test/x"),
    "ends in dots": ("c/..", "http://u:p@tv.test/a/b/"),
    "rooted": ("/./x", "http://u:p@tv.test/x"),
    "other host gets no login": ("//cdn.test/x", "http://cdn.test/x"),
    "signed query": ("x?s=a%2fb/../+=&&#t=/./", "http://u:p@tv.test/a/b/x?s=a%2fb/../+=&&#t=/./"),
    "empty query": ("x?", "http://u:p@tv.test/a/b/x?"),
    "empty segment": ("c//x", "http://u:p@tv.test/a/b/c//x"),
    "query only": ("?new", "http://u:p@tv.test/a/b/list.m3u?new"),
    "absolute": ("HTTPS://x.test/a/../b", "HTTPS://x.test/a/../b"),
}
REDACTED = {
    "login": ("ftp://anna:pw@nas/films", "ftp://nas/films"),
    "at sign in password": ("ftp://anna:p@w@nas:21/a@b", "ftp://nas:21/a@b"),
    "slash in password": ("ftp://anna:p/w#x@nas/a", "ftp://nas/a"),
    "at sign in path": ("http://nas:80/a@b", "http://nas:80/a@b"),
    "query": ("http://h/get?user=a&pw=b#c", "http://h/get?user=***&pw=***"),
    "bare token": ("http://h/a?dG9rZW4=", "http://h/a?***"),
    "account in path": ("http://h/live/anna/pw/12.ts", "http://h/live/***/***/12.ts"),
    "local path": ("/films/what?.mkv", "/films/what?.mkv"),
}
PRIVATE = """127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1
    :: ::1 fe80::1 fd00::1 fec0::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: nonsense"""


@pytest.mark.parametrize(("reference", "expected"), RESOLVED.values(), ids=RESOLVED)
def test_resolve(reference, expected):
    assert urls.resolve(BASE, reference) == expected


@pytest.mark.parametrize(("url", "expected"), REDACTED.values(), ids=REDACTED)
def test_redact(url, expected):
    assert urls.redact(url) == expected
    assert urls.redact(expected) == expected


@settings(derandomize=True, deadline=None, database=None)
@given(st.text("ab:/?#@.%[1 \n"))
def test_splitting_loses_nothing(text):
    for url in (text, f"http://{text}"):
        assert str(urls.split(url)) == url
    assert urls.resolve(BASE, f"x?{text}").endswith(f"/x?{text}")


def test_public_addresses():
    assert [address for address in PRIVATE.split() if is_public(address)] == []
    assert all(map(is_public, ["11.1.2.3", "2a00::1", "::ffff:11.1.2.3", "64:ff9b::b01:203"]))
