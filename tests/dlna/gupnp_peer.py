"""Prints every item that GUPnP finds on an interface. For the system's Python, which has `gi`."""

import sys
from importlib import import_module

import gi

gi.require_versions({"GUPnP": "1.6", "GUPnPAV": "1.0"})
GLib, GUPnP, GUPnPAV = (import_module(f"gi.repository.{n}") for n in ("GLib", "GUPnP", "GUPnPAV"))


def walk(directory, object_id):
    names = ["ObjectID", "BrowseFlag", "Filter", "StartingIndex", "RequestedCount", "SortCriteria"]
    values = [object_id, "BrowseDirectChildren", "*", "0", "0", "+dc:title"]
    action = GUPnP.ServiceProxyAction.new_from_list("Browse", names, values)
    directory.call_action(action, None)
    _, [result] = action.get_result_list(["Result"], [str])
    parser, containers = GUPnPAV.DIDLLiteParser(), []

    def show(_, item):
        media = item.get_resources()[0]
        print(item.get_title(), media.get_protocol_info().get_mime_type(), media.get_uri())

    parser.connect("item-available", show)
    parser.connect("container-available", lambda _, found: containers.append(found.get_id()))
    parser.parse_didl(result)
    for container_id in containers:
        walk(directory, container_id)


def main(interface):
    context = GUPnP.Context.new(interface, 0)
    point = GUPnP.ControlPoint.new(context, "urn:schemas-upnp-org:service:ContentDirectory:1")
    point.set_active(True)
    while not point.list_service_proxies():
        GLib.MainContext.default().iteration(True)
    walk(point.list_service_proxies()[0], "0")


if __name__ == "__main__" and sys.argv[1:]:
    main(sys.argv[1])
