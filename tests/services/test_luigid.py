"""Two commands at once under the central scheduler."""

import pytest

from tests.services.deployment import Deployment
from tests.services.fixtures import ask, server_settings

pytestmark = pytest.mark.services


@pytest.mark.parametrize("stores", ["embedded", "servers"])
def test_two_commands_of_four_workers_load_fifty_processes(tmp_path, mysql, luigid, stores):
    settings = server_settings(mysql, "virtuoso") if stores == "servers" else {}
    city = Deployment(tmp_path, f"scheduler_url = {luigid.url}", **settings)
    names = [f"p{number:02}" for number in range(50)]
    for name in names:
        city.publish(name, A=f"North {name}", B=f"South {name}")
    city.define(process="dead", source="missing.csv")

    arguments = ("luigi", "--module", "siipipe", "LoadAll", "--workers", "4")
    for command in [city.start(*arguments), city.start(*arguments)]:
        said = command.communicate(timeout=600)[1]
        assert (command.returncode, said.count("ERROR")) == (1, 1), said

    for name in names:
        assert len(city.versions(name)) == 1
        assert city.names(name) == {"A": f"North {name}", "B": f"South {name}"}
    assert [row["process"] for row in city.errors()] == ["dead", "dead"]
    done = ask(luigid, "task_list", status="DONE", upstream_status="", limit=False).values()
    loads = [task for task in done if task["name"] == "Loaded"]
    assert len(loads) == 100
    assert sum("2 records: 2 added" in task["status_message"] for task in loads) == 50
    assert {task["progress_percentage"] for task in done if task["name"] == "Linked"} == {100}
    assert mysql.server.password not in str(done)
