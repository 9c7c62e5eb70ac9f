"""What one node asks of another. Only a node token opens these routes, and it opens no other."""

import msgspec
from django.http import HttpRequest, HttpResponse
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt

from ister.api.rest import content
from ister.catalog.kinds import DirectoryPurpose
from ister.catalog.nodes import reachable_directories, this_node
from ister.catalog.shared_values import node_key
from ister.catalog.sources import storage_of
from ister.net.responses import problem
from ister.storage.base import Storage, describe
from ister.storage.peer_tokens import is_valid

MAX_WRITE_BYTES = 64 * 1024 * 1024
_REFUSED = "The node token is not valid. Give all nodes the same time and ISTER_SECRET_KEY."


def ping(request: HttpRequest) -> HttpResponse:
    if not _is_allowed(request, "ping", "ping"):
        return problem(401, _REFUSED)
    return _json(this_node().name)


@csrf_exempt
def in_directory(request: HttpRequest, directory_id: str, action: str) -> HttpResponse:
    if not _is_allowed(request, directory_id, action):
        return problem(401, _REFUSED)
    directory = reachable_directories().filter(pk=directory_id).first()
    if directory is None:
        return problem(421, f"{this_node()} does not have this directory. Check ISTER_NODE_URL.")
    is_write = action == "write"
    if is_write and (request.method != "POST" or directory.purpose != DirectoryPurpose.CACHE):
        return problem(403, "Another node may only add to the cache.")
    try:
        return _answer(request, storage_of(directory), action, request.GET.get("path", ""))
    except (FileNotFoundError, NotADirectoryError):
        return problem(404, "The file is no longer there.")
    except OSError as error:
        return problem(503, f"{describe(error)}.")


def _answer(request: HttpRequest, storage: Storage, action: str, place: str) -> HttpResponse:
    match action:
        case "download":
            return content(storage.payload(place))
        case "stat":
            return _json(storage.stat(place))
        case "list":
            return _json(storage.list(place))
        case "tree":
            return _json(list(storage.files_under(place)))
    length = int(request.META.get("CONTENT_LENGTH") or 0)
    if length > MAX_WRITE_BYTES:
        return problem(413, f"The file is over {MAX_WRITE_BYTES // 2**20} MiB.")
    if len(data := request.read(length)) < length:
        return problem(400, "The file arrived incomplete.")
    storage.write(place, data)
    return HttpResponse(status=204)


def _is_allowed(request: HttpRequest, scope: str, action: str) -> bool:
    token = request.META.get("HTTP_AUTHORIZATION", "")
    return is_valid(token, node_key(scope), action, request.GET.get("path", ""))


def _json(value: object) -> HttpResponse:
    return HttpResponse(msgspec.json.encode(value), content_type="application/json")


urlpatterns = [
    path("nodes/ping", ping),
    re_path(
        r"^nodes/directories/(?P<directory_id>[0-9]{1,18})/(?P<action>download|stat|list|tree|write)$",
        in_directory,
    ),
]
