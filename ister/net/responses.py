"""How a Django view hands a payload to the sender."""

from collections.abc import Mapping

from django.http import HttpResponse

from ister.net.payload import Payload


class PayloadResponse(HttpResponse):
    """Has no body of its own: the HTTP front sends `payload` with this response's headers."""

    def __init__(self, payload: Payload, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(content_type=payload.content_type, headers=headers)
        self.payload = payload
