"""The decisions about who is served, and where events may go."""

from ipaddress import ip_address, ip_interface, ip_network

import pytest

from dlna.upnp.guards import Link, choose_audience, choose_callback, is_literal_host
from dlna.upnp.ssdp import Search, parse_search

LINKS = [
    Link(index, ip_interface(address))
    for index, address in [
        (1, "127.0.0.1/8"),
        (2, "192.168.1.5/24"),
        (2, "192.168.1.6/24"),
        (2, "fd00::5/64"),
        (2, "fe80::5/64"),
        (3, "10.0.0.5/16"),
        (4, "93.184.216.34/24"),
        (5, "169.254.3.3/16"),
    ]
]
ADMISSIONS = {
    "loopback": ("127.0.0.9", [], True),
    "own private subnet": ("192.168.1.77", [], True),
    "another private subnet": ("192.168.2.77", [], False),
    "own public subnet": ("93.184.216.35", [], False),
    "link-local": ("169.254.3.4", [], False),
    "the allow list widens": ("192.168.2.77", ["192.168.2.0/24"], True),
    "the allow list narrows": ("192.168.1.77", ["192.168.1.20"], False),
}
ANNOUNCED = {
    "one address for each private subnet": ("0.0.0.0", [], ["192.168.1.5", "10.0.0.5"]),
    "both families": ("::", [], ["192.168.1.5", "fd00::5", "10.0.0.5"]),
    "only where it listens": ("192.168.1.6", [], ["192.168.1.6"]),
    "never on loopback": ("127.0.0.1", [], []),
    "only where someone is allowed": ("0.0.0.0", ["10.0.3.3"], ["10.0.0.5"]),
}
HOSTS = {
    "192.168.1.5:8200": True,
    "192.168.1.5": True,
    "[fd00::5]:8200": True,
    "localhost:8200": True,
    "tv.example:8200": False,
    "192.168.1.5.example": False,
    "1.2.3": False,
    '192.168.1.5:80"><x': False,
    "": False,
}
CALLBACKS = {
    "its own address": ("<http://10.0.0.7:49/a?b>", "http://10.0.0.7:49/a?b"),
    "the first that fits": ("<http://10.0.0.8/><http://10.0.0.7/>", "http://10.0.0.7/"),
    "another address": ("<http://10.0.0.8/>", None),
    "its address as a user name": ("<http://10.0.0.7@10.0.0.8/>", None),
    "a name": ("<http://localhost/>", None),
    "another scheme": ("<https://10.0.0.7/>", None),
    "no such port": ("<http://10.0.0.7:99999/>", None),
    "no brackets": ("http://10.0.0.7/", None),
}
SEARCH = 'M-SEARCH * HTTP/1.1\r\nMAN: "ssdp:discover"\r\nMX: 3\r\nST: ssdp:all\r\n\r\n'
DATAGRAMS = {
    "plain": (SEARCH, Search("ssdp:all", 3)),
    "other case and line ends": (
        SEARCH.replace("\r", "").replace("ST: ", "st:"),
        Search("ssdp:all", 3),
    ),
    "unicast has no MX": (SEARCH.replace("MX: 3\r\n", ""), Search("ssdp:all", 0)),
    "no MAN": (SEARCH.replace("MAN", "X"), None),
    "bad MX": (SEARCH.replace("3", "-3"), None),
    "a notification": (SEARCH.replace("M-SEARCH", "NOTIFY"), None),
    "empty": ("", None),
}


@pytest.mark.parametrize(("client", "allowed", "admitted"), ADMISSIONS.values(), ids=ADMISSIONS)
def test_admission(client, allowed, admitted):
    audience = choose_audience(LINKS, ip_address("0.0.0.0"), map(ip_network, allowed))
    assert audience.admits(ip_address(client)) is admitted


@pytest.mark.parametrize(("host", "allowed", "addresses"), ANNOUNCED.values(), ids=ANNOUNCED)
def test_announced_links(host, allowed, addresses):
    audience = choose_audience(LINKS, ip_address(host), map(ip_network, allowed))
    assert [str(link.address.ip) for link in audience.links] == addresses


@pytest.mark.parametrize(("header", "accepted"), HOSTS.items())
def test_host(header, accepted):
    assert is_literal_host(header) is accepted


@pytest.mark.parametrize(("header", "url"), CALLBACKS.values(), ids=CALLBACKS)
def test_callback(header, url):
    assert choose_callback(header, ip_address("10.0.0.7")) == url


@pytest.mark.parametrize(("datagram", "search"), DATAGRAMS.values(), ids=DATAGRAMS)
def test_search_datagram(datagram, search):
    assert parse_search(datagram.encode()) == search
