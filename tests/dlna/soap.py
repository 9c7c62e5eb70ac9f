"""A plain control point, over HTTP or straight into the actions."""

from xml.sax.saxutils import escape

from lxml import etree

from dlna.actions import Context, answer
from dlna.config import DlnaConfig
from dlna.content.index import Index
from dlna.content.libraries import shared_libraries
from dlna.content.tree import Tree
from dlna.content.updating import Order, update_index
from dlna.upnp.brands import GENERIC
from dlna.upnp.services import CONTENT_DIRECTORY
from dlna.upnp.soap import UpnpError, parse_call, write_fault, write_reply


def envelope(action, service=CONTENT_DIRECTORY, **arguments):
    inner = "".join(f"<{name}>{escape(str(value))}</{name}>" for name, value in arguments.items())
    return (
        '<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>'
        f'<u:{action} xmlns:u="{service.type}">{inner}</u:{action}></s:Body></s:Envelope>'
    ).encode()


def outputs(reply):
    """Return the values of a reply or of a fault by name."""
    leaves = [each for each in etree.fromstring(reply).iter() if len(each) == 0]
    return {etree.QName(leaf).localname: leaf.text or "" for leaf in leaves}


def value(element, name):
    return element.findtext(f"{{*}}{name}")


def titles(elements):
    return [value(element, "title") for element in elements]


class ControlPoint:
    def call(self, action, service=CONTENT_DIRECTORY, **arguments):
        return outputs(self.post(service, action, envelope(action, service, **arguments)))

    def browse(self, object_id, flag="BrowseDirectChildren", **arguments):
        return self._entries("Browse", ObjectID=object_id, BrowseFlag=flag, **arguments)

    def search(self, criteria, container_id="0"):
        return self._entries("Search", ContainerID=container_id, SearchCriteria=criteria)

    def open(self, *path):
        """Return the entries of the container that these titles lead to."""
        entries = self.browse("0")
        for title in path:
            entries = self.browse(entries[titles(entries).index(title)].get("id"))
        return entries

    def outline(self, *path):
        """Return the titles below a container: a pair for a container, a text for an item."""

        def describe(entry):
            if entry.tag.endswith("item"):
                return value(entry, "title")
            return value(entry, "title"), list(map(describe, self.browse(entry.get("id"))))

        return list(map(describe, self.open(*path)))

    def walk(self, object_id="0"):
        for entry in self.browse(object_id):
            yield object_id, entry
            yield from self.walk(entry.get("id"))

    def _entries(self, action, **arguments):
        reply = self.call(action, **arguments)
        assert "Result" in reply, reply
        return list(etree.fromstring(reply["Result"]))


class Direct(ControlPoint):
    """Sees the shared libraries as they are when it is made or catches up. Opens no socket."""

    def __init__(self, **settings):
        self._settings, self.paths = DlnaConfig(**settings), {}
        self.catch_up()

    def catch_up(self):
        self.paths = {
            each.pk: update_index(Order(each, self._settings, self.paths.get(each.pk)))
            for each in shared_libraries()
        }
        tree = Tree([Index(path) for path in self.paths.values()])
        self._context = Context(tree, 1, {}, "http://h", GENERIC)

    def post(self, service, action, body):
        try:
            call = parse_call(service, f"{service.type}#{action}", body)
            return write_reply(service, action, answer(call, self._context))
        except UpnpError as error:
            return write_fault(error)


class OverHttp(ControlPoint):
    def __init__(self, client, user_agent="test"):
        self.client = client
        self.headers = {"User-Agent": user_agent}

    def post(self, service, action, body):
        headers = self.headers | {"SOAPACTION": f'"{service.type}#{action}"'}
        reply = self.client.post(service.control_path, body, headers)
        assert reply.status == (500 if b"UPnPError" in reply.body else 200)
        return reply.body

    def fetch(self, url, headers=None, method="GET"):
        return self.client.request(method, url.removeprefix(self.client.url), headers=headers)
