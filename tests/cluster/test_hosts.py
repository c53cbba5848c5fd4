"""Jobs on three hosts that are network namespaces, by ssh."""
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

from tests.cluster.jobs import COMPONENTS, PAGERANK
from tests.cluster.streams import StreamTest
from tests.placement.test_partitions import SPARSE
from tests.queries.harness import PATIENCE_SECONDS
from tests.support.hosts import Network, hosts, tool, wait_until

HOSTS = "--hosts", "hosts", "--trust-network"


class HostsTest(StreamTest):
    network: Network

    @classmethod
    def setUpClass(cls) -> None:
        cls.network = cls.enterClassContext(hosts(3))

    def setUp(self) -> None:
        super().setUp()
        first, second, third = self.network.addresses
        self.write("hosts", f"\ufeff# Saved on Windows\r\n{first} 2\r\n\r\n{second}\t1  # slow\r\n{third}")
        self.write_edges(SPARSE)

    def several(self) -> str:
        return "--hosts hosts --trust-network"

    def prefix(self) -> list[str]:
        return self.network.command()

    def at_front(self, *words: str, status: int = 0) -> str:
        job = subprocess.run(self.network.command(*words), cwd=self.folder, stdin=subprocess.DEVNULL,
                             capture_output=True, encoding="utf-8", timeout=PATIENCE_SECONDS)
        self.assertEqual(job.returncode, status, job.stderr)
        return job.stderr

    def test_components_and_pagerank(self) -> None:
        for program, *options in ([COMPONENTS, "-M", "NAMED_VERTICES"], [PAGERANK]):
            self.gyre(program, *options, "-D", "one")
            self.at_front(self.binary, program, *options, "-D", "a b", *HOSTS, "--profile", "p.json")
            self.assertEqual([process["bytes_sent"] > 0 for process in json.loads(self.read("p.json"))["processes"]],
                             [True] * 3)
        self.assert_same_outputs("a b", "one")

    def test_standard_input(self) -> None:
        self.check_standard_input()
        for script in ("gyre p.dl -i edge=<(cat edge.facts)", "gyre <(cat p.dl)"):
            self.assertIn("--hosts cannot pass on a descriptor", self.shell(script, status=1).stderr)
        self.assertIn("from a pipe", self.shell("gyre /dev/stdin <p.dl", status=1).stderr)

    def test_the_progress_line(self) -> None:
        self.check_the_progress_line()

    def test_the_checkpoint_outlasts_the_output(self) -> None:
        self.check_that_the_checkpoint_outlasts_the_output()

    def test_a_killed_job_resumes_on_other_hosts(self) -> None:
        words = [self.binary, PAGERANK, "-p", "iterations=1000", "-p", "tolerance=0"]
        self.gyre(*words[1:], "-D", "one")
        words += ["-D", "out", "--job-dir", "job"]
        self.addCleanup(self.end_processes)
        with subprocess.Popen(self.network.command(*words, *HOSTS, "--checkpoint-interval", "0"),
                              cwd=self.folder, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE,
                              encoding="utf-8") as job:
            wait_until((self.folder / "job/gyre-checkpoint/manifest").exists)
            os.kill(self.ranks()[1], signal.SIGKILL)
            self.assert_ends(job, 1)
        self.write("two", "\n".join(self.network.addresses[1:]))
        self.assertIn("note: resuming", self.at_front(*words, "--hosts", "two", "--trust-network"))
        self.assert_same_outputs("out", "one")

    def test_under_mpirun(self) -> None:
        self.gyre(COMPONENTS, "-D", "one")
        self.at_front("mpirun", "--allow-run-as-root", "--host", ",".join(self.network.addresses), self.binary,
                      COMPONENTS, "-D", "many", "--profile", "p.json")
        self.assertEqual(len(json.loads(self.read("p.json"))["processes"]), 3)
        self.assert_same_outputs("many", "one")

    def write_program(self, name: str, script: str) -> None:
        self.write(name, f"#!/bin/sh\n{script}\n")
        (self.folder / name).chmod(0o755)

    def test_names_are_not_cut_at_a_dot(self) -> None:
        first, second, _ = self.network.addresses
        self.write("hosts", "node.east.invalid\nnode.west.invalid\n")
        self.write_program("login", f"""case $1 in node.east.invalid) host={first};; node.west.invalid) host={second};;
            *) exit 1;; esac; shift; exec ssh $host "$@" """)
        self.write("p.dl", ".decl r(x: number) r(1). .output r")
        self.at_front(f"OMPI_MCA_plm_rsh_agent={self.folder}/login", "OMPI_MCA_if_base_do_not_resolve=1",
                      self.binary, "p.dl", *HOSTS, "--profile", "p.json")
        self.assertEqual(len(json.loads(self.read("p.json"))["processes"]), 2)

    def test_open_mpi_that_is_not_on_the_path_of_the_hosts(self) -> None:
        (self.folder / "conda/bin").mkdir(parents=True)
        shutil.copy(tool("mpirun"), self.folder / "conda/bin")
        self.write_program("conda/bin/orted", f'uname -n >>{self.folder}/started; exec {tool("orted")} "$@"')
        self.at_front("sh", "-c", 'PATH=$PWD/conda/bin:$PATH exec "$@"', "sh", self.binary, COMPONENTS, *HOSTS)
        self.assertEqual(sorted(self.read("started").split()), ["host1", "host2", "host3"])

    def test_gyre_in_a_folder_with_a_space(self) -> None:
        home = self.folder / "it's here"
        home.mkdir()
        for path in (Path(self.binary), *Path(self.binary).parent.glob("libgyre_*.so")):
            shutil.copy(path, home)
        self.gyre(COMPONENTS, "-D", "one")
        self.assertEqual(self.at_front(str(home / "gyre"), COMPONENTS, *HOSTS, "-D", "many"), "")
        self.assert_same_outputs("many", "one")

    def test_more_hosts_than_log_in_at_once(self) -> None:
        network = self.enterContext(hosts(9))
        self.write("hosts", "\n".join(network.addresses))
        self.gyre(COMPONENTS, "-D", "one")
        subprocess.run(network.command(self.binary, COMPONENTS, *HOSTS, "-j", "1", "-D", "many"), cwd=self.folder,
                       stdin=subprocess.DEVNULL, check=True, timeout=PATIENCE_SECONDS)
        self.assert_same_outputs("many", "one")

    def test_hosts_that_see_different_inputs(self) -> None:
        self.write("p.dl", ".decl host(name: symbol) .output host")
        messages = self.at_front(self.binary, "p.dl", "-i", "host=/proc/sys/kernel/hostname", "--no-header",
                                 *HOSTS, status=1)
        self.assertIn("sees another file", messages)

    def test_a_killed_process(self) -> None:
        job = self.start_endless(*HOSTS, prefix=self.network.command())
        self.assertEqual([len(host.processes("gyre")) for host in self.network.hosts.values()], [1, 1, 1])
        os.kill(self.ranks()[1], signal.SIGKILL)
        self.assertIn("error: a process of the job was killed", self.assert_ends(job, 1))

    def test_a_host_that_is_cut_off(self) -> None:
        network = self.enterContext(hosts(3))
        job = self.start_endless(*HOSTS, prefix=network.command(), silence=3)
        network.cut_off(network.addresses[2])
        self.assertIn("process 2 on host3 has given no sign of life", self.assert_ends(job, 1))
