"""How to reach the server from players, apps and TVs."""

import socket
from urllib.parse import urlsplit

from django.http import HttpRequest, HttpResponse
from django.urls import path

from dlna.config import DlnaConfig
from ister import config
from ister.accounts.addresses import base_url
from ister.accounts.models import User
from ister.accounts.visibility import visible_libraries
from ister.console.pages import page, show

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


@page(admin=False)
def connect(request: HttpRequest, user: User) -> HttpResponse:
    address = base_url(request)
    host = urlsplit(address).hostname
    return show(
        request,
        "connect",
        address=address,
        player_address=address.partition("://")[2],  # The player picks the scheme itself.
        local_host=host if host in _THIS_MACHINE else None,
        machine_name=socket.gethostname(),
        dlna_name=config.read(DlnaConfig).friendly_name,
        shared=visible_libraries(user).filter(dlna=True).order_by("name"),
    )


urlpatterns = [path("connect", connect, name="connect")]
