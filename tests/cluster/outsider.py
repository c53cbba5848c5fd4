"""Given ADDRESS PORT PROCESS, connects to that process from another account, sends nothing, and prints the outcome.

It is to run in a network namespace that a test has made, where nothing else connects meanwhile.
"""
import os
import select
import socket
import sys
from pathlib import Path

NOBODY = 65534


def unsigned_segments_dropped(listener: str) -> int:
    """In the network namespace of that process."""
    names, counts = (line.split() for line in Path(f"/proc/{listener}/net/netstat").read_text().splitlines()[:2])
    return int(counts[names.index("TCPMD5NotFound")])


def knock(address: str, port: str, listener: str) -> str:
    before = unsigned_segments_dropped(listener)
    with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET) as connection:
        connection.setblocking(False)
        connection.connect_ex((address, int(port)))
        while not select.select([], [connection], [], 0.01)[1]:
            if unsigned_segments_dropped(listener) > before:
                return "dropped"
        return "failed" if connection.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) else "connected"


if __name__ == "__main__":
    "".encode("idna")  # That account may be unable to import the codec.
    os.setuid(NOBODY)
    print(knock(*sys.argv[1:]))
