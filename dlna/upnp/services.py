"""The services that the server offers, their actions and their state variables."""

from collections.abc import Mapping
from dataclasses import dataclass

from dlna.upnp.xmltext import DECLARATION

DEVICE_TYPE = "urn:schemas-upnp-org:device:MediaServer:1"


@dataclass(frozen=True, slots=True)
class Variable:
    name: str
    data_type: str = "string"
    evented: bool = False
    allowed: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Action:
    """Arguments by name, in the order in which they travel."""

    inputs: Mapping[str, Variable]
    outputs: Mapping[str, Variable]


@dataclass(frozen=True, slots=True, eq=False)
class Service:
    name: str
    type: str
    id: str
    actions: Mapping[str, Action]
    other_variables: tuple[Variable, ...] = ()

    @property
    def description_path(self) -> str:
        return f"/{self.name}/description.xml"

    @property
    def control_path(self) -> str:
        return f"/{self.name}/control"

    @property
    def events_path(self) -> str:
        return f"/{self.name}/events"


def _argument(name: str, data_type: str = "string", allowed: str = "") -> Variable:
    return Variable(f"A_ARG_TYPE_{name}", data_type, allowed=tuple(allowed.split()))


_OBJECT_ID = _argument("ObjectID")
_COUNT = _argument("Count", "ui4")
_PAGE_REQUEST = {
    "Filter": _argument("Filter"),
    "StartingIndex": _argument("Index", "ui4"),
    "RequestedCount": _COUNT,
    "SortCriteria": _argument("SortCriteria"),
}
_PAGE = {
    "Result": _argument("Result"),
    "NumberReturned": _COUNT,
    "TotalMatches": _COUNT,
    "UpdateID": _argument("UpdateID", "ui4"),
}
_BROWSE_FLAG = _argument("BrowseFlag", allowed="BrowseMetadata BrowseDirectChildren")

CONTENT_DIRECTORY = Service(
    "ContentDirectory",
    "urn:schemas-upnp-org:service:ContentDirectory:1",
    "urn:upnp-org:serviceId:ContentDirectory",
    {
        "Browse": Action(
            {"ObjectID": _OBJECT_ID, "BrowseFlag": _BROWSE_FLAG, **_PAGE_REQUEST}, _PAGE
        ),
        "Search": Action(
            {
                "ContainerID": _OBJECT_ID,
                "SearchCriteria": _argument("SearchCriteria"),
                **_PAGE_REQUEST,
            },
            _PAGE,
        ),
        "GetSearchCapabilities": Action({}, {"SearchCaps": Variable("SearchCapabilities")}),
        "GetSortCapabilities": Action({}, {"SortCaps": Variable("SortCapabilities")}),
        "GetSystemUpdateID": Action({}, {"Id": Variable("SystemUpdateID", "ui4", evented=True)}),
        "X_GetFeatureList": Action({}, {"FeatureList": _argument("Featurelist")}),
        "X_SetBookmark": Action(
            {
                "CategoryType": _argument("CategoryType", "ui4"),
                "RID": _argument("RID", "ui4"),
                "ObjectID": _OBJECT_ID,
                "PosSecond": _argument("PosSec", "ui4"),
            },
            {},
        ),
    },
)

_CONNECTION_ID = _argument("ConnectionID", "i4")
_STATUSES = "OK ContentFormatMismatch InsufficientBandwidth UnreliableChannel Unknown"

CONNECTION_MANAGER = Service(
    "ConnectionManager",
    "urn:schemas-upnp-org:service:ConnectionManager:1",
    "urn:upnp-org:serviceId:ConnectionManager",
    {
        "GetProtocolInfo": Action(
            {},
            {
                "Source": Variable("SourceProtocolInfo", evented=True),
                "Sink": Variable("SinkProtocolInfo", evented=True),
            },
        ),
        "GetCurrentConnectionIDs": Action(
            {}, {"ConnectionIDs": Variable("CurrentConnectionIDs", evented=True)}
        ),
        "GetCurrentConnectionInfo": Action(
            {"ConnectionID": _CONNECTION_ID},
            {
                "RcsID": _argument("RcsID", "i4"),
                "AVTransportID": _argument("AVTransportID", "i4"),
                "ProtocolInfo": _argument("ProtocolInfo"),
                "PeerConnectionManager": _argument("ConnectionManager"),
                "PeerConnectionID": _CONNECTION_ID,
                "Direction": _argument("Direction", allowed="Input Output"),
                "Status": _argument("ConnectionStatus", allowed=_STATUSES),
            },
        ),
    },
)

_DEVICE_CHECK = Action({"DeviceID": _argument("DeviceID")}, {"Result": _argument("Result", "int")})

REGISTRAR = Service(
    "X_MS_MediaReceiverRegistrar",
    "urn:microsoft.com:service:X_MS_MediaReceiverRegistrar:1",
    "urn:microsoft.com:serviceId:X_MS_MediaReceiverRegistrar",
    {
        "IsAuthorized": _DEVICE_CHECK,
        "IsValidated": _DEVICE_CHECK,
        "RegisterDevice": Action(
            {"RegistrationReqMsg": _argument("RegistrationReqMsg", "bin.base64")},
            {"RegistrationRespMsg": _argument("RegistrationRespMsg", "bin.base64")},
        ),
    },
    tuple(
        Variable(f"{change}UpdateID", "ui4", evented=True)
        for change in (
            "AuthorizationGranted",
            "AuthorizationDenied",
            "ValidationSucceeded",
            "ValidationRevoked",
        )
    ),
)

SERVICES = (CONTENT_DIRECTORY, CONNECTION_MANAGER, REGISTRAR)


def describe_service(service: Service) -> bytes:
    variables = dict.fromkeys(service.other_variables)
    actions = ""
    for name, action in service.actions.items():
        variables |= dict.fromkeys([*action.inputs.values(), *action.outputs.values()])
        arguments = "".join(
            f"<argument><name>{argument}</name><direction>{direction}</direction>"
            f"<relatedStateVariable>{variable.name}</relatedStateVariable></argument>"
            for direction, group in (("in", action.inputs), ("out", action.outputs))
            for argument, variable in group.items()
        )
        actions += f"<action><name>{name}</name><argumentList>{arguments}</argumentList></action>"
    return (
        f'{DECLARATION}<scpd xmlns="urn:schemas-upnp-org:service-1-0">'
        "<specVersion><major>1</major><minor>0</minor></specVersion>"
        f"<actionList>{actions}</actionList>"
        f"<serviceStateTable>{''.join(map(_describe_variable, variables))}</serviceStateTable>"
        "</scpd>"
    ).encode()


def _describe_variable(variable: Variable) -> str:
    allowed = "".join(f"<allowedValue>{value}</allowedValue>" for value in variable.allowed)
    return (
        f'<stateVariable sendEvents="{"yes" if variable.evented else "no"}">'
        f"<name>{variable.name}</name><dataType>{variable.data_type}</dataType>"
        f"{allowed and f'<allowedValueList>{allowed}</allowedValueList>'}</stateVariable>"
    )
