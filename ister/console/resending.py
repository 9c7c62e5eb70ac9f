"""A form that is sent twice acts once, and both senders get the first answer.

Django masks the CSRF token anew for each page, so the token names one showing of a form.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from hashlib import sha256

from django.http import HttpRequest, HttpResponse

MAX_REMEMBERED = 1000
NOTICE_KEY = "notice"


@dataclass(slots=True)
class _Receipt:
    """The last success of one showing of a form."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    digest: bytes = b""
    response: HttpResponse | None = None
    notice: object = None


# In memory, since an answer may show a secret that is stored nowhere.
_receipts: OrderedDict[tuple[object, ...], _Receipt] = OrderedDict()
_receipts_lock = threading.Lock()


def once(
    request: HttpRequest, user_id: int | None, act: Callable[[], HttpResponse]
) -> HttpResponse:
    """Act, unless this very form succeeded already: with a redirect, or with status 201."""
    if not (token := request.POST.get("csrfmiddlewaretoken")):
        return act()
    receipt, digest = _receipt((user_id, token, request.get_full_path())), _digest(request)
    with receipt.lock:
        if receipt.response and receipt.digest == digest:
            if receipt.notice:
                request.session[NOTICE_KEY] = receipt.notice
            return deepcopy(receipt.response)
        response = act()
        if response.status_code in (201, 302):
            receipt.digest, receipt.response = digest, deepcopy(response)
            receipt.notice = request.session.get(NOTICE_KEY)
        return response


def _receipt(key: tuple[object, ...]) -> _Receipt:
    with _receipts_lock:
        if len(_receipts) >= MAX_REMEMBERED and key not in _receipts:
            _receipts.popitem(last=False)
        return _receipts.setdefault(key, _Receipt())


def _digest(request: HttpRequest) -> bytes:
    digest = sha256(ascii(sorted(request.POST.lists())).encode())
    for name in sorted(request.FILES):
        for upload in request.FILES.getlist(name):
            for chunk in upload.chunks():
                digest.update(chunk)
            upload.seek(0)
    return digest.digest()
