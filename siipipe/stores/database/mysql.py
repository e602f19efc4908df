"""The database on MySQL or MariaDB, where it may stand beside other people's tables."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import peewee
import pymysql
from filelock import FileLock
from pymysql.constants import CR, ER

from siipipe.errors import SiipipeError, TemporaryError
from siipipe.stores.address import Address
from siipipe.stores.database.control_tables import Database, Street
from siipipe.stores.database.schema import TABLE_COMMENT, Tables

_DENIED = {ER.ACCESS_DENIED_ERROR, ER.DBACCESS_DENIED_ERROR, ER.HOST_NOT_PRIVILEGED}
_BUSY = {ER.CON_COUNT_ERROR, ER.LOCK_DEADLOCK, ER.LOCK_WAIT_TIMEOUT}
# 0 is a closed connection, 1927 a killed one, and 2000 to 2999 are the client's own codes.
_DOWN = {0, 1927, ER.SERVER_SHUTDOWN, ER.QUERY_INTERRUPTED, *range(2000, 3000)}


@contextmanager
def open_mysql(
    address: Address, prefix: str, lock: FileLock, folder: Path
) -> Iterator["MySQLDatabase"]:
    if not address.path:
        raise address.refusal("names no database: write mysql://USER:PASSWORD@HOST:PORT/DATABASE")
    connection = peewee.MySQLDatabase(
        unquote(address.path[1:]),
        field_types={"TEXT": "LONGTEXT"},
        host=address.host,
        port=address.port or 3306,
        user=address.user,
        password=address.password.encode(),
        connect_timeout=10,
        read_timeout=address.timeout_s,
        write_timeout=address.timeout_s,
        # Strings are then quoted as in DuckDB, which writes the staging table's rows.
        sql_mode="STRICT_ALL_TABLES,NO_BACKSLASH_ESCAPES",
        ssl=_verifying_context(address, folder),
    )
    try:
        with connection.connection_context():
            yield MySQLDatabase(address, Tables(connection, prefix), lock)
    except (peewee.DatabaseError, peewee.InterfaceError, pymysql.MySQLError) as error:
        raise _explain(address, error) from error


def _verifying_context(address: Address, folder: Path) -> ssl.SSLContext | None:
    """With a certificate authority, TLS is required, and the server's name is checked."""
    if not (name := address.options.get("ssl_ca")):
        return None
    try:
        context = ssl.create_default_context(cafile=folder / name)
    except OSError as error:
        raise address.refusal(
            f"has an `ssl_ca` that cannot be read ({folder / name}: {error.strerror})",
            "Name a PEM file with the certificate of the server's authority.",
        ) from None
    # The certificates that MySQL makes for itself lack extensions that Python 3.13 insists on.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def _explain(address: Address, error: Exception) -> SiipipeError:
    code, said = error.args if len(error.args) == 2 else (0, error)
    if code in _DENIED:
        return address.bad_login()
    if code == CR.CR_SSL_CONNECTION_ERROR or "CERTIFICATE_VERIFY_FAILED" in str(said):
        return address.refusal(
            f"cannot be verified ({address.quote(said)})",
            "It needs TLS, with a certificate for this host from the authority in `ssl_ca`.",
        )
    if code in _DOWN:
        return address.outage(said or "the connection was lost")
    if code == ER.BAD_DB_ERROR:
        return address.refusal("does not exist", "Make it with CREATE DATABASE.")
    if code in _BUSY:
        return TemporaryError(f"{address} is busy ({address.quote(said)}). Run again.")
    return address.refusal(
        f"refused a statement: {address.quote(said)}",
        "The user needs SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, ALTER and INDEX there.",
    )


class MySQLDatabase(Database):
    def __init__(self, address: Address, tables: Tables, lock: FileLock) -> None:
        self.address = address
        super().__init__(tables, lock)

    def own_tables(self) -> set[str]:
        names = self._tables(ours=True)
        # Some servers keep table names in lower case.
        manager = f"{self.tables.prefix}ProcessManager"
        return names | {manager} if manager.lower() in names else names

    def check_names_free(self, *names: str) -> None:
        wanted = {name.lower() for name in names}
        for table in sorted(self._tables(ours=False)):
            if table.lower() in wanted:
                raise self.address.name_taken(table)

    def existing_streets(self) -> list[Street]:
        from siipipe.streets.register import register_rows

        table = next((name for name in self._tables(ours=False) if name.lower() == "toponimo"), "")
        if not table:
            return []
        cursor = self.connection.execute_sql(f"SELECT * FROM {table}")
        labels = [column[0] for column in cursor.description]
        rows = [
            [*(None if cell is None else str(cell) for cell in row), None, None] for row in cursor
        ]
        try:
            return sorted(register_rows(labels, rows), key=str)
        except SiipipeError as error:
            raise self.address.refusal(
                f"has a table `{table}`, but {error}", "Set `streets` to a file, or to false."
            ) from error

    def _tables(self, *, ours: bool) -> set[str]:
        rows = self.connection.execute_sql(
            "SELECT table_name, table_comment FROM information_schema.tables"
            " WHERE table_schema = DATABASE()"
        )
        return {name for name, comment in rows if (comment == TABLE_COMMENT) == ours}
