"""Workers that a real sshd starts, on hosts that are network namespaces."""
from tests.farm.harness import HeldFarmTest, Started
from tests.support.hosts import FRONT_ADDRESS, hosts, wait_until

NOTES_CONNECTIONS = """
import sys
def note(event, arguments):
    if event in ("socket.connect", "socket.sendto"):
        with open("connected", "a") as file:
            print(arguments[1][0], file=file)
sys.addaudithook(note)
"""


class HostsTest(HeldFarmTest):
    def setUp(self) -> None:
        super().setUp()
        self.network = self.enterContext(hosts(3))

    def start_at_front(self, *options: str) -> Started:
        return self.start_farm(*options, through=self.network.command())

    def test_one_is_cut_off_and_another_joins(self) -> None:
        first, second, third = self.network.addresses
        self.environment["GYRE_FARM_PATIENCE"] = "10"
        self.write("hosts", f"# The lab\r\n{first} 1\r\n{second}\t1\r\n")
        before = self.network.processes("")
        self.hold(20)
        farm = self.start_at_front("--hosts", "hosts", "--job-dir", "job")
        workers = self.wait_for_held(2)
        for host in first, second:
            self.assertEqual(len({*workers} & {*self.network.hosts[host].processes()}), 1)
        self.network.cut_off(second)
        late = self.start("worker", "job", "-j", "1", through=self.network.command(on=third))
        late.wait_to_say("joined")
        self.release()
        self.finish(late)
        self.finish(farm)
        self.assertEqual({len({call[2] for call in self.calls() if call[1] == worker}) for worker in workers}, {1})
        self.assert_succeeds(farm)
        # A session of sshd's own lasts until its connection times out.
        wait_until(lambda: {*self.network.processes("")} <= {*before, *self.network.hosts[second].processes("sshd")})

    def test_hosts_are_checked_first(self) -> None:
        first, second, _ = self.network.addresses
        self.write("hosts", f"{first}\nnobody-here@{second}\n")
        farm = self.start_at_front("--hosts", "hosts")
        self.finish(farm, 1)
        self.assertRegex(farm.said(), rf"^error: the job was not started.*\nnobody-here@{second}: .*Permission denied")
        self.assertEqual(self.calls(), [])
        self.assert_nothing_left()

    def test_more_logins_than_one_sshd_takes_at_once(self) -> None:
        """Each of these logins stays under way for a while, and the remote command ends at once."""
        self.write("hosts", f"{self.network.addresses[0]}\n" * 30)
        (self.folder / "logins").mkdir()
        self.write("ssh", f"""#!/bin/sh
            touch logins/$$; ls logins | wc -l >>under_way; sleep 0.5; rm logins/$$
            exec {self.network.folder}/ssh {self.network.addresses[0]} 'echo; echo logged in >&2; exit 1'\n""")
        (self.folder / "ssh").chmod(0o755)
        farm = self.start_farm("--hosts", "hosts",
                               through=self.network.command("sh", "-c", 'PATH=$PWD:$PATH exec "$@"', "sh"))
        self.finish(farm, 1)
        self.assertEqual(farm.said().count("logged in"), 30, farm.said())
        self.assertLess(max(map(int, self.read("under_way").split())), 10)

    def test_other_machines_need_listen(self) -> None:
        elsewhere = self.network.command(on=self.network.addresses[0])
        self.write("sitecustomize.py", NOTES_CONNECTIONS)
        self.environment["PYTHONPATH"] = str(self.folder)
        for listen in "", FRONT_ADDRESS, "0.0.0.0":
            with self.subTest(listen=listen):
                farm = self.start_at_front("--processes", "0", "--job-dir", "job", "--listen", listen)
                worker = self.start("worker", "job", through=elsewhere)
                self.finish(worker, 0 if listen else 1)
                if listen:
                    self.assert_succeeds(farm)
                else:
                    self.assertIn("needs --listen", worker.said())
                    farm.process.terminate()
                    self.finish(farm, 130)
        self.assertEqual(set(self.read("connected").split()), {"127.0.0.1", FRONT_ADDRESS})
