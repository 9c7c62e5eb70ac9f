"""Whether sharing works, for those outside the DLNA server."""

import threading

from ister.checks import Alert, clear_alert, note_alert, noted_alert

_CODE = "dlna-failing"
START_WAIT_S = 5
# Clear while this process's server shares nothing, and so has not tried its port.
_has_tried = threading.Event()
_has_tried.set()


def note_idle() -> None:
    _has_tried.clear()
    clear_alert(_CODE)


def note_outcome(failure: str | None = None) -> None:
    if failure is None:
        clear_alert(_CODE)
    else:
        note_alert(Alert(_CODE, "TVs cannot reach this server", failure))
    _has_tried.set()


def failure(*, just_shared: bool = False) -> Alert | None:
    """Return why TVs get nothing. `just_shared` waits for the server to try its port."""
    if just_shared:
        _has_tried.wait(START_WAIT_S)
    return noted_alert(_CODE)
