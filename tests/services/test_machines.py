"""Two machines share a workspace, one luigid and the servers."""

import time
from contextlib import ExitStack

import pytest

from tests.city import BIN
from tests.services.deployment import Deployment
from tests.services.fixtures import ask, running, server_settings
from tests.services.machines import network_of
from tests.services.relay import relay

pytestmark = pytest.mark.services
NAMES = [f"p{number}" for number in range(4)]


class Cluster:
    def __init__(self, root, network, local, remote):
        self.city, self.network, self.local, self.remote = Deployment(root), network, local, remote

    def start(self, word):
        """Publish new files, and start a command on each machine."""
        for name in NAMES:
            self.city.publish(name, A=f"{word} {name}", B="South")
        self._configure(self.remote)
        command = (BIN / "luigi", "--module", "siipipe", "LoadAll")
        return [self.network.start(one, self.city.root, *command) for one in self.network.machines]

    def check(self, word, versions):
        self._configure(self.local)
        for name in NAMES:
            assert len(self.city.versions(name)) == versions
            assert self.city.names(name) == {"A": f"{word} {name}", "B": "South"}
        self.city.ok("verify")

    def _configure(self, addresses):
        self.city.scheduler = f"scheduler_url = {addresses['scheduler']}"
        self.city.configure(**{key: url for key, url in addresses.items() if key != "scheduler"})


@pytest.fixture
def cluster(tmp_path, mysql, luigid):
    local = server_settings(mysql, "oxigraph") | {"scheduler": luigid.url}
    servers = {"records": "hbase", "database": "mariadb", "triples": "oxigraph"}
    reached = {key: running(name) for key, name in servers.items()} | {"scheduler": luigid}
    with network_of(2) as network, ExitStack() as stack:
        remote = local | {
            key: stack.enter_context(relay(server, bool, network.listener()))
            for key, server in reached.items()
        }
        remote["database"] += f"/{mysql.name}"
        yield Cluster(tmp_path, network, local, remote)


def finish(command):
    said = command.communicate(timeout=300)[0]
    assert command.returncode == 0, said


def test_two_machines_load_each_version_once(cluster, luigid):
    for versions, word in enumerate(["North", "East"], 1):
        for command in cluster.start(word):
            finish(command)
        cluster.check(word, versions)
    assert cluster.city.errors() == []
    hosts = {worker["host"] for worker in ask(luigid, "worker_list")}
    assert hosts == set(cluster.network.machines)


def test_one_machine_finishes_when_the_other_loses_power(cluster):
    lost, other = cluster.start("North")
    while not any(cluster.city.root.glob("data/Triple/Servizi/*/*/graph.json")):
        assert lost.poll() is None, lost.communicate()[0]
        time.sleep(0.05)
    lost.kill()
    lost.communicate()
    finish(other)
    cluster.check("North", 1)
