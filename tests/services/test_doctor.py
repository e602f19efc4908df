import pytest

from tests.services.deployment import Deployment
from tests.services.fixtures import TRIPLE_SERVERS, new_prefix, server_settings
from tests.services.server import free_ports

PARTS = ["processes", "records", "database", "triples", "names", "scheduler"]


def test_a_sound_workspace_passes_and_keeps_no_probe(tmp_path):
    city = Deployment(tmp_path)
    city.publish(A="First")
    assert [(found["part"], found["ok"]) for found in city.ok("doctor", "--json").json] == [
        (part, True) for part in PARTS
    ]
    assert city.select("SELECT ?g { GRAPH ?g {} }") == []


def test_every_fault_is_reported_at_once(tmp_path):
    place = f"127.0.0.1:{free_ports(1)[0]}"
    city = Deployment(
        tmp_path,
        f"scheduler_url = http://{place}",
        records=f"hbase://{place}",
        database=f"mysql://me:s3cr3t@{place}/db",
        triples=f"fuseki+http://me:s3cr3t@{place}/city",
    )
    city.define('keys = ["A"]')
    result = city.spawn("siipipe", "doctor", "--json")
    assert result.code == 1
    findings = {found["part"]: found["message"] for found in result.json if not found["ok"]}
    assert list(findings) == [part for part in PARTS if part != "names"]
    assert "Did you mean `key`" in findings.pop("processes")
    assert all(place in message and "Start" in message for message in findings.values())
    assert "s3cr3t" not in result.out + result.err


@pytest.mark.services
@pytest.mark.parametrize("triples", TRIPLE_SERVERS)
def test_real_servers_pass(tmp_path, mysql, triples):
    city = Deployment(tmp_path, **server_settings(mysql, triples))
    assert f"{triples} can be read and written" in city.ok("doctor").out


@pytest.mark.services
def test_a_password_from_the_environment_and_a_user_who_may_only_read(tmp_path, mysql, monkeypatch):
    user, password = new_prefix(), "p@ss/w:rd%#è"
    mysql.sql(f"GRANT SELECT ON {mysql.name}.* TO {user}@'127.0.0.1' IDENTIFIED BY '{password}'")
    monkeypatch.setenv("CITY_PASSWORD", password)
    url = mysql.url.replace(f"siipipe:{mysql.server.password}", f"{user}:${{CITY_PASSWORD}}")
    city = Deployment(tmp_path, database=url)
    assert "The user needs" in city.fails("doctor")
    rights = "INSERT, UPDATE, DELETE, CREATE, DROP, ALTER, INDEX"
    mysql.sql(f"GRANT {rights} ON {mysql.name}.* TO {user}@'127.0.0.1'")
    city.ok("doctor")
