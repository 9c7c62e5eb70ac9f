"""The routes for signing in."""

from django.urls import path

from ister.accounts import login
from ister.accounts.addresses import DISCOVERY_PATH
from ister.accounts.provider import approval, endpoints

urlpatterns = [
    path("login", login.login, name="login"),
    path("logout", login.logout, name="logout"),
    path("device", approval.device, name="device"),
    path(".well-known/ister", endpoints.server_card),
    path(DISCOVERY_PATH.lstrip("/"), endpoints.discovery),
    path("oauth/jwks", endpoints.key_set),
    path("oauth/authorize", approval.authorize),
    path("oauth/token", endpoints.token),
    path("oauth/device", endpoints.device_authorization),
    path("oauth/revoke", endpoints.revoke),
    path("oauth/userinfo", endpoints.userinfo),
]
