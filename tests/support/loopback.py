"""Keeps the test process from reaching any address beyond loopback."""

import ipaddress
import socket
import sys


def refuse_other_addresses():
    def audit(event, arguments):
        if event in ("socket.connect", "socket.sendto") and not _is_local(*arguments):
            raise PermissionError(f"Tests may only reach loopback, not {arguments[1]}")

    sys.addaudithook(audit)


def _is_local(sock, address):
    if sock.family not in (socket.AF_INET, socket.AF_INET6):
        return True
    try:
        return ipaddress.ip_address(address[0]).is_loopback
    except ValueError:
        return address[0] == "localhost"
