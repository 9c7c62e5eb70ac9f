"""Node tokens: each allows one action on one path of one directory, for a few minutes."""

import hmac
import time

SCHEME = "Node"
# Also how far the clocks of two nodes may differ.
LIFETIME_S = 300


def make_token(key: str, action: str, path: str) -> str:
    issued = str(int(time.time()))
    return f"{SCHEME} {issued}.{_signature(key, issued, action, path)}"


def is_valid(token: str, key: str, action: str, path: str) -> bool:
    issued, _, signature = token.removeprefix(f"{SCHEME} ").partition(".")
    expected = _signature(key, issued, action, path)
    if not (signature.isascii() and hmac.compare_digest(signature, expected)):
        return False
    return abs(time.time() - int(issued)) <= LIFETIME_S


def _signature(key: str, *parts: str) -> str:
    return hmac.digest(key.encode(), ascii(parts).encode(), "sha256").hex()
