"""Checks the outside OpenID provider, if there is one."""

from collections.abc import Iterator

from ister.accounts.addresses import outside_issuer
from ister.checks import Finding, Level
from ister.logs import one_line


def check_sign_in() -> Iterator[Finding]:
    if (issuer := outside_issuer()) is None:
        return
    from ister.accounts.external_oidc import fetch_keys

    try:
        fault = "" if fetch_keys(issuer) else "it has no signing key"
    except OSError as error:
        fault = one_line(str(error))
    if fault:
        yield Finding(Level.ERROR, "sign-in", f"{issuer}: {fault}. Check ISTER_OIDC_ISSUER.")
    else:
        yield Finding(Level.OK, "sign-in", issuer)


CHECKS = [check_sign_in]
