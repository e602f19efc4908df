"""The record store in HBase, through its Thrift gateway.

Row `PROCESS/VERSION/KEY` is one version of one record. Its families `field` and `record` are for
people; `siipipe` holds the same values exactly and compactly, and is what is read back.
Row `PROCESS#VERSION` commits a version. It is written last, and holds the number of rows.
"""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from copy import copy
from pathlib import Path
from typing import Any, TypeVar

import happybase
import msgspec
from filelock import FileLock
from thriftpy2.protocol.cybin import ProtocolError  # type: ignore[attr-defined]
from thriftpy2.thrift import TException

from siipipe import sql
from siipipe.records.stored import CHANGE_COLUMNS, changes_sql
from siipipe.sql import Connection
from siipipe.stores.address import Address
from siipipe.stores.batches import by_size, in_threads, streamed_rows
from siipipe.table import Table, table_of_rows

T = TypeVar("T")
Cells = dict[bytes, bytes]

OPTIONS = ("transport", "protocol")
_FAMILIES = ("field", "record", "siipipe")
_COUNT = b"siipipe:rows"
_ATTEMPTS = 3
_PAGE_ROWS = 4000
# The gateway and the region server take longer over a row than siipipe does.
_WRITERS = 3
# A framed gateway takes 2 MB a call; HBase takes 10 MB a cell and 32 kB a row key.
_BATCH_BYTES = 1_500_000
_CELL_BYTES = 1_000_000
_KEY_CHARS = 200


class HBaseRecords:
    keeps_files = False

    def __init__(self, address: Address, table: str, creation_lock: FileLock) -> None:
        self.address = address
        self.table = table
        self.connection: happybase.Connection | None = None
        self.has_answered = False
        if address.user or address.path:
            raise address.refusal("takes no login and no path: write hbase://HOST:PORT")
        with creation_lock:
            self._call(self._ensure_table)

    def close(self) -> None:
        if self.connection:
            self.connection.close()
        self.connection = None

    def versions(self, process: str) -> set[str]:
        return set(self._commits(process))

    def append(self, process: str, version: str, changes: Path) -> None:
        with sql.connect() as con:
            query = f"SELECT {', '.join(CHANGE_COLUMNS)} FROM ({changes_sql([changes])})"
            count = sql.scalar(con, f"SELECT count(*) FROM ({query})")
            rows = (_hbase_row(process, version, row) for row in streamed_rows(con, query))
            batches = by_size(((row, _size(*row)) for row in rows), _BATCH_BYTES)
            in_threads(self._put_apart, batches, _WRITERS)
        self._put([(f"{process}#{version}".encode(), {_COUNT: b"%d" % count})])

    def read(self, process: str, versions: Sequence[str], con: Connection) -> Table:
        rows: Any = map(msgspec.Raw, self._exact_rows(process, versions))
        table = table_of_rows(con, dict.fromkeys(CHANGE_COLUMNS, "VARCHAR"), rows)
        con.execute(
            f"DELETE FROM {table} USING (SELECT key, max(version) top FROM {table} GROUP BY key)"
            f" AS latest WHERE {table}.key = latest.key AND version < top"
        )
        return table

    def copy_out(self, process: str, version: str, changes: Path) -> None:
        with sql.connect() as con:
            rows = self.read(process, [version], con)
            con.execute(f"COPY {rows} TO {sql.literal(changes)} {sql.PARQUET}")

    def forget(self, process: str) -> None:
        for prefix in (f"{process}#", f"{process}/"):
            keys = ((key, 1) for key, _ in self._scan(prefix, prefix))
            for batch in by_size(keys, _PAGE_ROWS):
                self._delete(batch)

    def _commits(self, process: str) -> dict[str, int]:
        rows = self._scan(f"{process}#", f"{process}#")
        return {key.decode().partition("#")[2]: int(cells[_COUNT]) for key, cells in rows}

    def _exact_rows(self, process: str, versions: Sequence[str]) -> Iterator[bytes]:
        if not versions:
            return
        found = dict.fromkeys(versions, 0)
        for key, cells in self._scan(f"{process}/{min(versions)}/", f"{process}/{max(versions)}/"):
            if (version := key.split(b"/")[1].decode()) in found:
                found[version] += 1
                yield b"".join(cells[piece] for piece in sorted(cells))
        committed = self._commits(process)
        for version in versions:
            if found[version] != committed.get(version):
                raise self.address.refusal(
                    f"does not hold the whole of version {version} of {process}",
                    f"`siipipe reload {process}` writes it again from the dated folders.",
                )

    def _scan(self, first_prefix: str, last_prefix: str) -> Iterator[tuple[bytes, Cells]]:
        """Each page has its own scanner, so none expires while the caller works."""
        start, stop = first_prefix.encode(), last_prefix.encode() + b"\xff"
        while page := self._page(start, stop):
            yield from page
            start = page[-1][0] + b"\0"

    def _page(self, start: bytes, stop: bytes) -> list[tuple[bytes, Cells]]:
        return self._call(
            lambda table: list(table.scan(start, stop, columns=["siipipe"], limit=_PAGE_ROWS))
        )

    def _put(self, rows: list[tuple[bytes, Cells]]) -> None:
        def put(table: happybase.Table) -> None:
            with table.batch(transaction=True) as batch:
                for key, cells in rows:
                    batch.put(key, cells)

        self._call(put)

    def _put_apart(self, rows: list[tuple[bytes, Cells]]) -> None:
        """On a connection of its own, so that several threads can write at once."""
        writer = copy(self)
        writer.connection = None
        with closing(writer):
            writer._put(rows)

    def _delete(self, keys: list[bytes]) -> None:
        def delete(table: happybase.Table) -> None:
            with table.batch(transaction=True) as batch:
                for key in keys:
                    batch.delete(key, columns=_FAMILIES)

        self._call(delete)

    def _ensure_table(self, table: happybase.Table) -> None:
        if self.table.encode() not in table.connection.tables():
            options = {"max_versions": 1, "block_cache_enabled": True}
            table.connection.create_table(self.table, dict.fromkeys(_FAMILIES, options))
        elif not {name.decode() for name in table.families()}.issuperset(_FAMILIES):
            raise self.address.name_taken(self.table)

    def _call(self, operation: Callable[[happybase.Table], T], attempts: int = _ATTEMPTS) -> T:
        """Every operation is safe to repeat, and a broken connection cannot be reopened."""
        try:
            self.connection = self.connection or self._connect()
            result = operation(self.connection.table(self.table))
        except (TException, ProtocolError, OSError) as error:
            self.close()
            if attempts > 1 and not isinstance(error, TimeoutError):
                return self._call(operation, attempts - 1)
            cause = getattr(error, "message", None) or error
            if not self.has_answered:
                cause = f"{cause}; it must be a Thrift 1 gateway, with this transport and protocol"
            raise self.address.outage(cause) from error
        self.has_answered = True
        return result

    def _connect(self) -> happybase.Connection:
        address = self.address
        options = {name: address.options[name] for name in OPTIONS if name in address.options}
        try:
            return happybase.Connection(
                address.host, address.port or 9090, timeout=address.timeout_s * 1000, **options
            )
        except ValueError as error:
            raise address.refusal(f"has a wrong option: {error}") from error


def _size(key: bytes, cells: Cells) -> int:
    """Roughly, with what Thrift adds to each cell."""
    return len(key) + sum(map(len, [*cells, *cells.values()])) + 20 * len(cells)


def _hbase_row(process: str, version: str, row: Sequence[str | None]) -> tuple[bytes, Cells]:
    values = dict(zip(CHANGE_COLUMNS, row, strict=True), process=process, dataInserimento=version)
    fields = msgspec.json.decode(values.pop("fields") or "{}")
    del values["version"]
    cells = {
        f"{family}:{name}".encode(): text.encode()[:_CELL_BYTES]
        for family, named in (("field", fields), ("record", values))
        for name, text in named.items()
        if text
    }
    exact = msgspec.json.encode(row)
    for number, start in enumerate(range(0, len(exact), _CELL_BYTES)):
        cells[b"siipipe:%04d" % number] = exact[start : start + _CELL_BYTES]
    key = str(values["key"])
    if len(key) > _KEY_CHARS:
        key = key[:_KEY_CHARS] + hashlib.sha256(key.encode()).hexdigest()
    return f"{process}/{version}/{key}".encode(), cells
