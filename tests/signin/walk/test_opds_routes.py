"""The routes of OPDS, which the other walk meets only as an outsider: they take an app password."""

from django.test import Client

from ister.accounts.app_passwords import create_app_password
from ister.opds.urls import urlpatterns
from tests.opds.test_opds import basic
from tests.signin.walk.inspector import Inspector
from tests.signin.walk.test_routes import routes, walk_route


def test_every_route_with_an_app_password(world):
    headers = basic(world.caller.name, create_app_password(world.caller))
    clients = {"caller": lambda: Client(raise_request_exception=False, headers=headers)}
    assert clients["caller"]().get("/opds").status_code == 200
    inspector = Inspector(world)
    for template, names in routes(urlpatterns):
        walk_route(inspector, clients, template, names)
    inspector.finish()
