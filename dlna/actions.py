"""What each SOAP action answers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from dlna.content.properties import SEARCHABLE, SORTABLE
from dlna.content.tree import MEDIUM_IDS, Tree
from dlna.upnp.brands import Brand
from dlna.upnp.criteria import Criteria, parse_filter, parse_search, parse_sort
from dlna.upnp.didl import OPTIONAL_PROPERTIES, DidlWriter
from dlna.upnp.objects import DidlEntry
from dlna.upnp.profiles import SOURCE_PROTOCOLS
from dlna.upnp.services import CONNECTION_MANAGER, CONTENT_DIRECTORY, REGISTRAR, Service
from dlna.upnp.soap import Call, Fault, Outputs, UpnpError
from dlna.upnp.xmltext import DECLARATION

_FEATURE_LIST = (
    f'{DECLARATION}<Features xmlns="urn:schemas-upnp-org:av:avs">'
    '<Feature name="samsung.com_BASICVIEW" version="1">'
    + "".join(
        f'<container id="{object_id}" type="object.item.{medium}Item"/>'
        for medium, object_id in MEDIUM_IDS.items()
    )
    + "</Feature></Features>"
)
_CONSTANT_ANSWERS: dict[str, Outputs] = {
    "GetSearchCapabilities": {"SearchCaps": ",".join(SEARCHABLE)},
    "GetSortCapabilities": {"SortCaps": ",".join(SORTABLE)},
    "X_GetFeatureList": {"FeatureList": _FEATURE_LIST},
    "GetProtocolInfo": {"Source": SOURCE_PROTOCOLS, "Sink": ""},
    "GetCurrentConnectionIDs": {"ConnectionIDs": "0"},
    "IsAuthorized": {"Result": 1},
    "IsValidated": {"Result": 1},
    "RegisterDevice": {"RegistrationRespMsg": ""},
}


@dataclass(frozen=True, slots=True)
class Context:
    """All that an answer depends on besides the call."""

    tree: Tree
    update_id: int
    bookmarks_ms: Mapping[str, int]
    base_url: str
    brand: Brand


def answer(call: Call, context: Context) -> Outputs:
    """Answer any action that changes nothing."""
    if call.action == "GetSystemUpdateID":
        return {"Id": context.update_id}
    answers = {"Browse": _browse, "Search": _search, "GetCurrentConnectionInfo": _connection_info}
    return _CONSTANT_ANSWERS.get(call.action) or answers[call.action](call, context)


def read_bookmark(call: Call, context: Context) -> tuple[str, int]:
    """Return the resource's id and the position in milliseconds that X_SetBookmark asks to keep."""
    entry = _find(context, call.text("ObjectID"), Fault.NO_SUCH_OBJECT)
    if entry.resource is None:
        raise UpnpError(Fault.NO_SUCH_OBJECT, "Only an item can have a bookmark")
    call.text("PosSecond")
    return entry.resource.id, call.number("PosSecond") * context.brand.bookmark_unit_ms


def evented_states(update_id: int) -> dict[Service, Mapping[str, str | int]]:
    return {
        CONTENT_DIRECTORY: {"SystemUpdateID": update_id},
        CONNECTION_MANAGER: {
            "SourceProtocolInfo": SOURCE_PROTOCOLS,
            "SinkProtocolInfo": "",
            "CurrentConnectionIDs": "0",
        },
        REGISTRAR: {variable.name: 0 for variable in REGISTRAR.other_variables},
    }


def _browse(call: Call, context: Context) -> Outputs:
    flag = call.text("BrowseFlag")
    if flag not in ("BrowseMetadata", "BrowseDirectChildren"):
        raise UpnpError(
            Fault.INVALID_ARGS, "BrowseFlag must be BrowseMetadata or BrowseDirectChildren"
        )
    entry = _find(context, call.text("ObjectID", "ContainerID"), Fault.NO_SUCH_OBJECT)
    if flag == "BrowseMetadata":
        return _result(call, context, [entry], total=1)
    return _page(call, context, entry, criteria=None)


def _search(call: Call, context: Context) -> Outputs:
    container = _find(context, call.text("ContainerID", "ObjectID"), Fault.NO_SUCH_CONTAINER)
    if container.resource is not None:
        raise UpnpError(Fault.NO_SUCH_CONTAINER, f"{container.id} is not a container")
    return _page(call, context, container, parse_search(call.optional("SearchCriteria")))


def _connection_info(call: Call, context: Context) -> Outputs:
    if call.text("ConnectionID") != "0":
        raise UpnpError(Fault.INVALID_CONNECTION_REFERENCE, "The only connection is 0")
    return {
        "RcsID": -1,
        "AVTransportID": -1,
        "ProtocolInfo": "",
        "PeerConnectionManager": "",
        "PeerConnectionID": -1,
        "Direction": "Output",
        "Status": "Unknown",
    }


def _find(context: Context, object_id: str, fault: Fault) -> DidlEntry:
    entry = context.tree.find(object_id)
    if entry is None:
        raise UpnpError(fault, f"No such object: {object_id}")
    return entry


def _page(call: Call, context: Context, container: DidlEntry, criteria: Criteria | None) -> Outputs:
    start, count = call.number("StartingIndex"), call.number("RequestedCount")
    order = () if context.brand.fixed_sort else parse_sort(call.optional("SortCriteria"), SORTABLE)
    positions = context.tree.select(container.id, criteria, order)
    page = context.tree.entries_at(positions[start : start + count if count else None])
    return _result(call, context, page, len(positions), container.id if criteria is None else None)


def _result(
    call: Call,
    context: Context,
    entries: Iterable[DidlEntry],
    total: int,
    parent_id: str | None = None,
) -> Outputs:
    wanted = parse_filter(call.optional("Filter"), OPTIONAL_PROPERTIES)
    writer = DidlWriter(context.base_url, context.brand, wanted, context.bookmarks_ms)
    document, returned = writer.write(entries, parent_id)
    return {
        "Result": document.encode(),
        "NumberReturned": returned,
        "TotalMatches": total,
        "UpdateID": context.update_id,
    }
