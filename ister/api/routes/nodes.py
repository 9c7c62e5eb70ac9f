"""What one node asks of another. Only a node token opens these routes, and it opens no other."""

from django.http import HttpResponse
from django.urls import path, re_path
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from ister.catalog.kinds import DirectoryPurpose
from ister.catalog.nodes import reachable_directories, this_node
from ister.catalog.shared_values import node_key
from ister.catalog.sources import storage_of
from ister.db.work_limit import note_caller
from ister.errors import ForbiddenError, IsterError, UnauthorizedError
from ister.net.responses import problem
from ister.rest import body_length, route
from ister.storage.peer_tokens import is_valid
from ister.streaming.responses import media_response

MAX_WRITE_BYTES = 64 * 1024 * 1024


class _HasNodeToken(BasePermission):
    def has_permission(self, request: Request, view: APIView) -> bool:
        scope, action = view.kwargs.get("directory_id", "ping"), view.kwargs.get("action", "ping")
        token = request.META.get("HTTP_AUTHORIZATION", "")
        if not is_valid(token, node_key(scope), action, request.GET.get("path", "")):
            raise UnauthorizedError(
                "The node token is not valid. Give all nodes the same time and ISTER_SECRET_KEY."
            )
        note_caller("node")
        return True


@route(authentication_classes=[], permission_classes=[_HasNodeToken])
def ping(request: Request) -> HttpResponse:
    return Response(this_node().name)


@route("GET", "HEAD", "POST", authentication_classes=[], permission_classes=[_HasNodeToken])
def in_directory(request: Request, directory_id: str, action: str) -> HttpResponse:
    directory = reachable_directories().filter(pk=directory_id).first()
    if directory is None:
        return problem(421, f"{this_node()} does not have this directory. Check ISTER_NODE_URL.")
    storage, place = storage_of(directory), request.GET.get("path", "")
    match action:
        case "download":
            return media_response(storage.payload(place))
        case "stat":
            return Response(storage.stat(place))
        case "list":
            return Response(storage.list(place))
        case "tree":
            return Response(list(storage.files_under(place)))
    if request.method != "POST" or directory.purpose != DirectoryPurpose.CACHE:
        raise ForbiddenError("Another node may only add to the cache.")
    if (length := body_length(request)) > MAX_WRITE_BYTES:
        return problem(413, f"The file is over {MAX_WRITE_BYTES // 2**20} MiB.")
    if len(data := request.read(length)) < length:
        raise IsterError("The file arrived incomplete.")
    storage.write(place, data)
    return HttpResponse(status=204)


urlpatterns = [
    path("nodes/ping", ping),
    re_path(
        r"^nodes/directories/(?P<directory_id>[0-9]{1,18})/(?P<action>download|stat|list|tree|write)$",
        in_directory,
    ),
]
