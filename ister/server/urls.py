"""The routes of the web port."""

from django.db import Error, connection
from django.http import HttpRequest
from django.urls import path
from rest_framework.response import Response

from ister.accounts import urls as accounts
from ister.api import urls as api
from ister.checks import current_alerts
from ister.console import urls as console
from ister.opds import urls as opds
from ister.rest import route
from ister.subsonic import urls as subsonic
from upload import urls as upload


@route(authentication_classes=[], permission_classes=[])
def health(request: HttpRequest) -> Response:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return Response({"status": "The database cannot be reached"}, status=503)
    # Still 200: a restart of the container would not help, and what is scanned still plays.
    problems = [{"code": alert.code, "summary": alert.summary} for alert in current_alerts()]
    return Response({"status": "degraded", "problems": problems} if problems else {"status": "ok"})


urlpatterns = [
    path("health", health),
    *accounts.urlpatterns,
    *api.urlpatterns,
    *opds.urlpatterns,
    *subsonic.urlpatterns,
    *upload.urlpatterns,
    *console.urlpatterns,
]
