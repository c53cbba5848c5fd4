"""Hosts made of network namespaces. Each has its own name and address and a real sshd, and all share this
machine's files. They hang on a bridge in a further namespace, the front, so the machine's own network is left alone.

    network = self.enterContext(hosts(3))    # skips the test where namespaces cannot be made
    subprocess.run(network.command("ssh", network.addresses[0], "hostname"))
"""
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

SUBNET = "10.77.0"
FRONT_ADDRESS = f"{SUBNET}.254"
PATH = os.environ["PATH"] + ":/usr/sbin:/sbin"


def wait_until(condition: Callable[[], object], seconds: float = 300) -> None:
    """The limit only turns a hang into a failure."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def tool(name: str) -> str:
    path = shutil.which(name, path=PATH)
    if path is None:
        raise unittest.SkipTest(f"hosts made of network namespaces need the program {name}")
    return path


class Namespace:
    """A network and a host name, which last as long as a process in them."""

    def __init__(self, name: str, stack: ExitStack) -> None:
        holder = stack.enter_context(subprocess.Popen(
            [tool("unshare"), "--net", "--uts", "sh", "-c", f"hostname {name} && echo ready && exec cat"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"))
        assert holder.stdout
        if (answer := holder.stdout.readline().strip()) != "ready":
            raise unittest.SkipTest(f"no right to make network namespaces here ({answer})")
        self.holder = holder.pid
        self.identity = os.readlink(f"/proc/{holder.pid}/ns/net")
        stack.callback(self.end_processes)
        self.ip("link set lo up")

    def command(self, *words: str) -> list[str]:
        return [tool("nsenter"), f"--target={self.holder}", "--net", "--uts", *words]

    def ip(self, *lines: str) -> None:
        subprocess.run(self.command(tool("ip"), "-batch", "-"), input="\n".join(lines), encoding="utf-8", check=True)

    def processes(self, name: str = "") -> list[int]:
        """The living ones, perhaps only those with this name."""
        found = []
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if os.readlink(folder / "ns/net") == self.identity and (
                        not name or (folder / "comm").read_text(encoding="utf-8").strip() == name):
                    found.append(int(folder.name))
        return found

    def end_processes(self) -> None:
        for process in self.processes():
            with suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)


class Network:
    def __init__(self, count: int, stack: ExitStack) -> None:
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.front = Namespace("front", stack)
        # Without an address of its own, a bridge would change it when a host leaves.
        self.front.ip("link add switch address 02:00:00:00:00:fe type bridge",
                      f"address add {FRONT_ADDRESS}/24 dev switch", "link set switch up")
        self.addresses = [f"{SUBNET}.{number + 1}" for number in range(count)]
        self.hosts = {address: Namespace(f"host{number + 1}", stack) for number, address in enumerate(self.addresses)}
        self.configure_ssh()
        for address in self.addresses:
            self.start_host(address, stack)

    def command(self, *words: str, on: str | None = None) -> list[str]:
        """Runs the words at the front, or on a host, with an `ssh` on the path that reaches every host."""
        return (self.hosts[on] if on else self.front).command("env", f"PATH={self.folder}:{PATH}", *words)

    def processes(self, name: str) -> list[int]:
        return [process for place in (self.front, *self.hosts.values()) for process in place.processes(name)]

    def cut_off(self, address: str) -> None:
        """From now on its packets are lost without a word."""
        self.front.ip(f"link set {self.port(address)} nomaster")

    def port(self, address: str) -> str:
        return f"port{self.addresses.index(address)}"

    def configure_ssh(self) -> None:
        key = self.folder / "key"
        subprocess.run([tool("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        public = key.with_suffix(".pub").read_text(encoding="utf-8")
        (self.folder / "known").write_text(f"{SUBNET}.* {public}", encoding="utf-8")
        (self.folder / "sshd.conf").write_text(
            f"HostKey {key}\nAuthorizedKeysFile {key}.pub\nAuthenticationMethods publickey\nStrictModes no\n"
            "PidFile none\nLogLevel QUIET\n", encoding="utf-8")
        ssh = [tool("ssh"), "-F", "none", "-i", str(key), "-o", f"UserKnownHostsFile={self.folder}/known",
               "-o", "BatchMode=yes", "-o", "KexAlgorithms=curve25519-sha256"]
        (self.folder / "ssh").write_text(f'#!/bin/sh\nexec {shlex.join(ssh)} "$@"\n', encoding="utf-8")
        (self.folder / "ssh").chmod(0o755)
        Path("/run/sshd").mkdir(exist_ok=True)  # sshd refuses to start without this empty folder.

    def start_host(self, address: str, stack: ExitStack) -> None:
        host, port = self.hosts[address], self.port(address)
        self.front.ip(f"link add {port} type veth peer name eth0 netns {host.holder}",
                      f"link set {port} master switch up")
        host.ip(f"address add {address}/24 dev eth0", "link set eth0 up")
        server = stack.enter_context(subprocess.Popen(host.command(
            tool("setpriv"), "--pdeathsig", "KILL", tool("sshd"), "-D", "-f", str(self.folder / "sshd.conf"))))
        stack.callback(server.kill)
        wait_until(lambda: subprocess.run(self.command("ssh", "-q", address, "true")).returncode == 0)


@contextmanager
def hosts(count: int) -> Iterator[Network]:
    """On leaving, every process in the namespaces is ended, and they vanish."""
    with ExitStack() as stack:
        yield Network(count, stack)
