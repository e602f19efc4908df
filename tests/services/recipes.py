"""How each real server is fetched and started."""

import os
import sys
from contextlib import closing
from pathlib import Path

import happybase
import pymysql
import requests

from tests.services.installing import apt_install, one_installer, pip_install, run
from tests.services.portals.recipes import MapServer, Pygeoapi
from tests.services.server import HERE, USER, Server


def answers(url: str) -> None:
    requests.get(url, params={"query": "ASK {}"}, timeout=10).raise_for_status()


class MariaDB(Server):
    name = "mariadb"
    variable = "SIIPIPE_TEST_MYSQL"
    more_options: tuple[str, ...] = ()

    @property
    def url(self) -> str:
        return f"mysql://{self.authority}"

    def install(self) -> None:
        # The core packages bring the programs without a system service.
        apt_install("mariadb-install-db", "mariadb-server-core", "mariadb-client-core")

    def launch(self) -> None:
        options = ["--no-defaults", f"--datadir={self.folder / 'data'}", "--skip-name-resolve"]
        options += [] if os.geteuid() else ["--user=root"]
        if not (self.folder / "data").exists():
            run("mariadb-install-db", *options, "--skip-test-db")
        self.spawn(
            "server",
            "/usr/sbin/mariadbd",
            *options,
            *self.more_options,
            "--bind-address=127.0.0.1",
            f"--port={self.port}",
            "--socket=socket",
            f"--init-file={self.configure('mariadb.sql')}",
        )
        self.wait_until(lambda: self.connect().close())

    def connect(self, database: str | None = None) -> pymysql.Connection:
        return pymysql.connect(
            host="127.0.0.1",
            port=self.port,
            user=USER,
            password=self.password,
            database=database,
            autocommit=True,
        )


class Virtuoso(Server):
    name = "virtuoso"
    variable = "SIIPIPE_TEST_VIRTUOSO"
    port_names = ("port", "sql_port")

    @property
    def url(self) -> str:
        return f"virtuoso+http://{self.authority}"

    def install(self) -> None:
        apt_install("virtuoso-t", "virtuoso-opensource-7-bin")

    def launch(self) -> None:
        is_new = not (self.folder / "virtuoso.db").exists()
        self.spawn("server", "virtuoso-t", "+foreground", "-c", self.configure("virtuoso.ini"))
        self.wait_until(lambda: answers(f"http://127.0.0.1:{self.port}/sparql"))
        if is_new:
            address = f"127.0.0.1:{self.settings['sql_port']}"
            run("isql-vt", address, "dba", "dba", self.configure("virtuoso.sql"))


class Oxigraph(Server):
    """It has no authentication."""

    name = "oxigraph"
    variable = "SIIPIPE_TEST_OXIGRAPH"

    @property
    def url(self) -> str:
        return f"oxigraph+http://127.0.0.1:{self.port}"

    def install(self) -> None:
        pip_install(self.programs, "oxigraph==0.5.13")

    def launch(self) -> None:
        program, address = self.programs / "bin" / "oxigraph", f"127.0.0.1:{self.port}"
        self.spawn("server", program, "serve", "--location", "data", "--bind", address)
        self.wait_until(lambda: answers(f"http://{address}/query"))


class JavaServer(Server):
    def install(self) -> None:
        apt_install("mvn", "maven", "default-jre-headless")
        # Maven's local repository is not safe for several writers.
        with one_installer:
            if not self.programs.exists():
                partial = self.programs.with_suffix(".partial")
                run(
                    *("mvn", "--batch-mode", "--quiet", "-f", HERE / "maven" / f"{self.name}.xml"),
                    *("dependency:copy-dependencies", "-DincludeScope=runtime"),
                    *("-Dmdep.stripVersion", f"-DoutputDirectory={partial}"),
                )
                partial.rename(self.programs)

    def spawn_java(self, role: str, heap: str, *arguments: str | Path) -> None:
        options = [f"-Xmx{heap}", "-XX:+UseSerialGC", f"-Djava.io.tmpdir={self.folder}"]
        class_path = f"{self.folder}:{self.programs}/*"
        self.spawn(role, "java", *options, "-cp", class_path, *arguments)


class Fuseki(JavaServer):
    name = "fuseki"
    variable = "SIIPIPE_TEST_FUSEKI"

    @property
    def url(self) -> str:
        return f"fuseki+http://{self.authority}/city"

    def launch(self) -> None:
        (self.folder / "data").mkdir(exist_ok=True)
        self.spawn_java(
            "server",
            "2g",
            "org.apache.jena.fuseki.main.cmds.FusekiMainCmd",
            *("--localhost", f"--port={self.port}", "--auth=basic"),
            f"--passwd={self.configure('users.properties')}",
            *("--tdb2", "--loc=data", "--update", "/city"),
        )
        self.wait_until(lambda: answers(f"http://{self.authority}/city"))


class RDF4J(JavaServer):
    name = "rdf4j"
    variable = "SIIPIPE_TEST_RDF4J"

    @property
    def url(self) -> str:
        return f"rdf4j+http://{self.authority}/rdf4j-server/repositories/city"

    def launch(self) -> None:
        is_new = not (self.folder / "data").exists()
        self.configure("users.properties")
        self.configure("rdf4j-security.xml")
        self.spawn_java(
            "server",
            "2g",
            f"-Dorg.eclipse.rdf4j.appdata.basedir={self.folder / 'data'}",
            f"-Dwar={self.programs / 'rdf4j-http-server.war'}",
            "org.eclipse.jetty.runner.Runner",
            *("--host", "127.0.0.1", "--port", str(self.port)),
            self.configure("rdf4j-context.xml"),
        )
        repository = self.url.removeprefix("rdf4j+")
        self.wait_until(lambda: answers(repository.removesuffix("/city")))
        if is_new:
            config = (HERE / "config" / "rdf4j-repository.ttl").read_bytes()
            headers = {"Content-Type": "text/turtle"}
            requests.put(repository, config, headers=headers, timeout=60).raise_for_status()
        self.wait_until(lambda: answers(repository))


_JDK_INTERNALS = [
    "-Dorg.apache.hbase.thirdparty.io.netty.tryReflectionSetAccessible=true",
    "--add-exports=java.security.jgss/sun.security.krb5=ALL-UNNAMED",
    *(
        f"--add-opens=java.base/{package}=ALL-UNNAMED"
        for package in (
            *("java.io", "java.nio", "java.lang", "java.lang.reflect", "java.util"),
            *("java.util.concurrent", "jdk.internal.ref", "jdk.internal.misc"),
            *("sun.nio.ch", "sun.net.dns", "sun.net.util"),
        )
    ),
]


class HBase(JavaServer):
    """Thrift 1 has no authentication short of Kerberos."""

    name = "hbase"
    variable = "SIIPIPE_TEST_HBASE"
    port_names = ("port", "zookeeper_port", "master_port", "region_port")

    @property
    def url(self) -> str:
        return f"hbase://127.0.0.1:{self.port}"

    def launch(self) -> None:
        self.configure("hbase-site.xml")
        self.configure("log4j.properties")
        for role, heap, main in [
            ("master", "1500m", "master.HMaster"),
            ("thrift", "512m", "thrift.ThriftServer"),
        ]:
            self.spawn_java(role, heap, *_JDK_INTERNALS, f"org.apache.hadoop.hbase.{main}", "start")
        self.wait_until(self._read_every_table)

    def _read_every_table(self) -> None:
        """The Thrift port opens long before the master and the regions are ready."""
        with closing(self.connect()) as connection:
            if not connection.tables():
                connection.create_table("ready", {"f": {}})
            for table in connection.tables():
                connection.table(table).row(b"any")

    def connect(self) -> happybase.Connection:
        return happybase.Connection("127.0.0.1", self.port, timeout=60_000)


class Luigid(Server):
    """Started by the tests that want it."""

    name = "luigid"

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def install(self) -> None:
        """It comes with Luigi."""

    def launch(self) -> None:
        program = Path(sys.executable).with_name("luigid")
        options = ["--address", "127.0.0.1", "--port", str(self.port), "--state-path", "state"]
        self.spawn("server", program, *options)
        self.wait_until(lambda: answers(f"{self.url}/api/is_pause_enabled"))


RECIPES = {
    kind.name: kind
    for kind in (MariaDB, HBase, RDF4J, Fuseki, Virtuoso, Oxigraph, MapServer, Pygeoapi)
}
