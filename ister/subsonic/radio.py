"""Radio stations: the lines of playlists that name endless sound on the web."""

from django.http import HttpRequest, HttpResponse

from ister.accounts import app_passwords
from ister.accounts.addresses import base_url
from ister.accounts.visibility import scope_of, visible_libraries
from ister.catalog.queries.items import get_row
from ister.catalog.queries.music_lists import radio_stations
from ister.errors import UnauthorizedError
from ister.rest import route
from ister.streaming.responses import media_response
from ister.subsonic.calls import MAX_ENTRIES, Call, Fields, endpoint
from scanning.playlists.playback import payload_of


@endpoint("getInternetRadioStations")
def get_stations(call: Call) -> Fields:
    """Apps open a station without signing in. It is relayed, as its URL may hold credentials."""
    lines = radio_stations(scope_of(call.user)).values_list("pk", "title")[:MAX_ENTRIES]
    base = f"{base_url(call.request)}/rest/radio"
    stations = [
        {
            "id": str(pk),
            "name": title,
            "streamUrl": f"{base}/{app_passwords.ticket(call.request, pk)}",
        }
        for pk, title in lines
    ]
    return {"internetRadioStations": {"internetRadioStation": stations}}


@route(authentication_classes=[], permission_classes=[])
def listen(request: HttpRequest, ticket: str) -> HttpResponse:
    if (holder := app_passwords.holder_of_ticket(ticket)) is None:
        raise UnauthorizedError("This address has ended. Load the stations again.")
    user, line_id = holder
    line = get_row(radio_stations(scope_of(user)), line_id, "No such station.")
    own_url, part = f"{base_url(request)}{request.path_info}", request.GET.get("part")
    return media_response(
        payload_of(line, own_url=own_url, part=part, libraries=visible_libraries(user))
    )
