"""How a Django view hands a payload to the sender, and how it refuses."""

from collections.abc import Mapping
from http import HTTPStatus

from django.http import HttpResponse, JsonResponse

from ister.net.payload import Payload


class PayloadResponse(HttpResponse):
    """Has no body of its own: the HTTP front sends `payload` with this response's headers."""

    def __init__(self, payload: Payload, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(content_type=payload.content_type, headers=headers)
        self.payload = payload


def problem(status: int, detail: str) -> JsonResponse:
    body = {"status": status, "title": HTTPStatus(status).phrase, "detail": detail}
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JsonResponse(
        body, status=status, content_type="application/problem+json", headers=headers
    )
