"""Nobody else can connect to a job, from another machine or another account."""
import re
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from tests.cluster.jobs import COMPONENTS, JobTest
from tests.queries.harness import PATIENCE_SECONDS
from tests.support.hosts import FRONT_ADDRESS, Namespace, Network, hosts, tool

OUTSIDER = str(Path(__file__).with_name("outsider.py"))


def output_of(place: Namespace, *words: str) -> str:
    return subprocess.check_output(place.command(*words), encoding="utf-8", timeout=PATIENCE_SECONDS)


class OutsidersTest(JobTest):
    network: Network

    @classmethod
    def setUpClass(cls) -> None:
        cls.network = cls.enterClassContext(hosts(3))

    def setUp(self) -> None:
        super().setUp()
        self.write("hosts", "\n".join(self.network.addresses[:2]))

    def knock_everywhere(self) -> dict[str, set[str]]:
        """On each port that the job has, from its own machine and from the third host. The outcomes, by program."""
        outcomes = defaultdict(set)
        stranger = self.network.hosts[self.network.addresses[2]]
        for address, place in {FRONT_ADDRESS: self.network.front, **self.network.hosts}.items():
            for line in output_of(place, tool("ss"), "-Hlnptu").splitlines():
                found = re.match(r'(\w+) +\S+ +\d+ +\d+ +(\S+):(\d+) .*?"(.*?)",pid=(\d+)', line)
                assert found, line
                protocol, bound, port, program, process = found.groups()
                if program == "sshd":
                    continue
                self.assertEqual(protocol, "tcp")
                ways = [(place, "::1")] if bound in ("[::]", "[::1]", "*") else []
                ways += [(place, "127.0.0.1")] if bound in ("0.0.0.0", "127.0.0.1", "*") else []
                ways += [(stranger, address)] if bound in ("0.0.0.0", "*") else []
                self.assertTrue(ways, line)
                for origin, target in ways:
                    outcome = output_of(origin, sys.executable, "-I", OUTSIDER, target, port, process)
                    outcomes[program].add(outcome.strip())
        return outcomes

    def test_hosts_need_a_trusted_network(self) -> None:
        job = subprocess.run(self.network.command(self.binary, COMPONENTS, "--hosts", "hosts"), cwd=self.folder,
                             capture_output=True, encoding="utf-8", timeout=PATIENCE_SECONDS)
        self.assertEqual(job.returncode, 1)
        self.assertRegex(job.stderr, r"unencrypted.*\n.*--trust-network")

    def test_outsiders_are_turned_away_from_hosts(self) -> None:
        job = self.start_endless("--hosts", "hosts", "--trust-network", prefix=self.network.command())
        self.assertEqual(self.knock_everywhere(), {name: {"dropped"} for name in ("mpirun", "orted", "gyre")})
        job.terminate()
        self.assertEqual(self.assert_ends(job, 130), "interrupted\n")

    def test_other_accounts_are_turned_away_from_processes(self) -> None:
        job = self.start_endless("--processes", "2", prefix=self.network.command())
        self.assertEqual(self.knock_everywhere(), {"mpirun": {"dropped"}})
        job.terminate()
        self.assertEqual(self.assert_ends(job, 130), "interrupted\n")

    def test_open_ports_let_them_in(self) -> None:
        job = self.start_endless("--hosts", "hosts", "--open-ports", prefix=self.network.command())
        self.assertEqual(self.knock_everywhere(), {name: {"connected"} for name in ("mpirun", "orted", "gyre")})
        job.terminate()
        self.assert_ends(job, 130)

    def test_each_job_has_a_key_of_its_own_that_is_on_no_command_line(self) -> None:
        keys = set()
        for _ in range(2):
            job = self.start_endless("--hosts", "hosts", "--trust-network", prefix=self.network.command())
            processes = self.processes()
            [key] = {processes[process]["GYRE_JOB_KEY"] for process in self.ranks().values()}
            keys.add(key)
            for process in self.network.processes(""):
                with suppress(OSError):
                    self.assertNotIn(key.encode(), Path(f"/proc/{process}/cmdline").read_bytes())
            job.terminate()
            self.assert_ends(job, 130)
            (self.folder / "out").rmdir()
        self.assertEqual([len(key) for key in keys], [64, 64])

    def test_a_kernel_that_cannot_sign(self) -> None:
        self.write("kernel.c", """#include <errno.h>
            #include <netinet/tcp.h>
            #include <sys/syscall.h>
            long syscall(long, ...);
            int setsockopt(int socket, int level, int name, const void* value, socklen_t length) {
              if (level != SOL_TCP || name != TCP_MD5SIG_EXT)
                return syscall(SYS_setsockopt, socket, level, name, value, length);
              errno = ENOPROTOOPT;
              return -1;
            }""")
        subprocess.run(["cc", "-shared", "-fPIC", "-o", "kernel.so", "kernel.c"], cwd=self.folder, check=True)
        self.write_chain(3)
        words = self.network.command(f"LD_PRELOAD={self.folder}/kernel.so", self.binary, COMPONENTS, "--processes", "2")
        refused = subprocess.run(words, cwd=self.folder, capture_output=True, encoding="utf-8")
        self.assertEqual(refused.returncode, 1)
        self.assertRegex(refused.stderr, r"cannot sign.*\n.*--open-ports")
        subprocess.run([*words, "--open-ports"], cwd=self.folder, check=True, timeout=PATIENCE_SECONDS)
        self.assertEqual(len(self.read("component.csv").splitlines()), 4)
