"""Errors whose message is meant for a person: one line with the cause and the remedy.

Commands, GraphQL, REST and pages each turn these into their own form, so services raise
nothing else on purpose.
"""


class IsterError(Exception):
    """The request or the configuration is wrong."""

    http_status = 400


class NotFoundError(IsterError):
    """It does not exist, or the caller may not know that it does."""

    http_status = 404


class UnauthorizedError(IsterError):
    """The caller has not shown who they are."""

    http_status = 401


class ForbiddenError(IsterError):
    """The caller is known and may not do this."""

    http_status = 403


class BusyError(IsterError):
    """The same request may succeed in a moment."""

    http_status = 429
