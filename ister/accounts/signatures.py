"""Checking JSON Web Tokens, ours and an outside issuer's alike."""

import time
from functools import lru_cache
from typing import Any

import msgspec
from jwcrypto import jwk, jws
from jwcrypto.common import JWException, base64url_decode

MAX_TOKEN_LENGTH = 16 * 1024
# No symmetric algorithm: anybody could then sign with the public key.
_ALGORITHMS = [f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)]
Claims = dict[str, Any]


def unverified(token: str) -> tuple[Claims, Claims] | None:
    """Return the header and the claims unchecked. Trust them only to choose the key."""
    if len(token) > MAX_TOKEN_LENGTH or token.count(".") != 2:
        return None
    try:
        header, claims = (_decoded(part) for part in token.split(".")[:2])
    except (ValueError, msgspec.DecodeError, RecursionError):
        return None
    return header, claims


def is_valid(token: str, claims: Claims, public_jwk: str, *, leeway_s: int = 0) -> bool:
    """Say whether the token is signed with this key, and in force."""
    starts, ends = claims.get("nbf", 0), claims.get("exp")
    if not (isinstance(starts, int | float) and isinstance(ends, int | float)):
        return False
    now = time.time()
    return starts <= now + leeway_s and now - leeway_s < ends and _is_signed(token, public_jwk)


@lru_cache(maxsize=256)
def _is_signed(token: str, public_jwk: str) -> bool:
    signed = jws.JWS()
    signed.allowed_algs = [*_ALGORITHMS, "EdDSA"]
    try:
        signed.deserialize(token, jwk.JWK.from_json(public_jwk))
    except (JWException, ValueError, TypeError):
        return False
    return True


def _decoded(part: str) -> Claims:
    return msgspec.json.decode(base64url_decode(part), type=Claims)
