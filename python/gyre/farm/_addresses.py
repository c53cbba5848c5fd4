"""Where a coordinator listens: never on more than it was asked to, and found without sending anything."""
import ipaddress
import socket
import subprocess

import psutil

from gyre._errors import Error

LOOPBACK = "127.0.0.1"


def _toward(host: str) -> str:
    """This machine's address on the route to a host, whose name may be an alias in ssh's configuration."""
    settings = subprocess.run(["ssh", "-G", "--", host], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    name = next((line.split()[1] for line in settings.stdout.splitlines() if line.startswith("hostname ")), host)
    try:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as route:
            route.connect((name, 22))
            return str(route.getsockname()[0])
    except OSError as cause:
        raise Error(f"error: the host {host} cannot be found: {cause.strerror}. If only ssh knows the way, give "
                    "--listen the address at which the hosts reach this machine") from None


def _named(listen: str) -> list[str]:
    name, _, port = listen.partition(":")
    try:
        address = socket.gethostbyname(name)
    except (OSError, UnicodeError):
        address = ""
    if not address or (port and not (port.isdecimal() and int(port) < 1 << 16)):
        raise Error(f"error: --listen expects this machine's name or IPv4 address, and perhaps :PORT, not {listen!r}")
    # Given the wildcard, Dask would look for its own address along the route to a public one.
    every = [own.address for interface in psutil.net_if_addrs().values() for own in interface
             if own.family == socket.AF_INET]
    return [f"{own}:{port or 0}" for own in (every if address == "0.0.0.0" else [address])]


def addresses_to_listen_on(listen: str, hosts: list[str]) -> list[str]:
    """Each is ADDRESS:PORT. Workers try them in this order."""
    found = _named(listen) if listen else [f"{own}:0" for own in {*map(_toward, hosts)} or {LOOPBACK}]
    return sorted(found, key=lambda own: (ipaddress.ip_address(own.partition(":")[0]).is_loopback, own))
