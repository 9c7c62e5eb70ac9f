"""Why a part of a stream cannot be had. Bad content is `ister.media.facts.UnreadableError`."""


class NoSuchPartError(Exception):
    """The playlist, segment or subtitle does not exist and never will."""


class NotReadyError(Exception):
    """Asking again later may succeed."""
