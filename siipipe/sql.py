"""DuckDB, the table engine: connections, quoting, and the limits on SQL that users write."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeAlias

from siipipe.errors import SiipipeError

if TYPE_CHECKING:
    import duckdb

    Connection: TypeAlias = duckdb.DuckDBPyConnection
else:
    Connection = Any  # DuckDB is imported when it is first used, which an unchanged run never does

# A thread takes a row group at a time. DuckDB's own size would leave 100,000 rows to one core.
ROW_GROUP = 16_384
PARQUET = f"""(FORMAT parquet, ROW_GROUP_SIZE {ROW_GROUP}, ROW_GROUP_SIZE_BYTES '16MB',
    PRESERVE_ORDER false)"""
_HARMLESS_TABLE_FUNCTIONS = {"unnest", "range", "generate_series"}
# They read or change what lies outside the table: settings, the catalogue, other SQL.
_PRYING_FUNCTION = re.compile(
    r"pg_|json_(de)?serialize_|current_(setting|query)|get(env|variable|_block_size)"
    r"|format_type|write_log|nextval|setval|setseed|sleep",
    re.IGNORECASE,
)
_VOLATILE_FUNCTION = re.compile(
    r"(get_)?current_(date|(local)?time(stamp)?)|now|today|(gen_)?random(_uuid)?|uuid(v\d)?",
    re.IGNORECASE,
)


# Starting an engine takes as long as mapping a small file, so one is kept for the next step.
# It is kept by process id, since its threads do not survive a fork.
_idle_engines: dict[int, Connection] = {}


@contextmanager
def connect(scratch_parent: Path | None = None) -> Iterator[Connection]:
    """An empty database that spills to a temporary folder, removed afterwards."""
    engine = _idle_engines.pop(os.getpid(), None) or _start_engine()
    with TemporaryDirectory(prefix="scratch-", dir=scratch_parent) as folder:
        try:
            # Only a database with a file has a row group size of its own. Nothing is logged.
            engine.execute(f"""
                SET temp_directory = {literal(folder)};
                ATTACH {literal(Path(folder, "work.duckdb"))} AS work
                    (ROW_GROUP_SIZE {ROW_GROUP}, RECOVERY_MODE 'no_wal_writes')""")
            with engine.cursor() as con:
                con.execute("USE work; SET enable_progress_bar = false")
                yield con
        except BaseException:
            engine.close()
            raise
        _retire(engine)


def _start_engine() -> Connection:
    import duckdb

    config: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        "checkpoint_threshold": "1TB",
        "force_compression": "uncompressed",
        # By default, up to 512 MB that one statement has freed is still held during the next.
        "allocator_bulk_deallocation_flush_threshold": "32MB",
        "allocator_flush_threshold": "32MB",
    }
    engine = duckdb.connect(config=config)
    engine.execute("PRAGMA disable_checkpoint_on_shutdown")
    return engine


def _retire(engine: Connection) -> None:
    import duckdb

    try:
        engine.execute("DETACH work; RESET memory_limit; RESET threads; RESET temp_directory")
    except duckdb.Error:  # an engine that has spilled is tied to its folder
        engine.close()
    else:
        _idle_engines[os.getpid()] = engine


def scratch_folder(con: Connection) -> Path:
    """A folder for files that need not outlive the connection."""
    return Path(scalar(con, "SELECT current_setting('temp_directory')"))


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str | Path | None) -> str:
    return "NULL" if text is None else "'" + str(text).replace("'", "''") + "'"


def scalar(con: Connection, query: str) -> Any:
    return con.execute(query).fetchall()[0][0]


def write_rows(path: Path, rows: Iterable[Sequence[Any]]) -> int:
    """Gives the longest line's length, by which DuckDB sizes its buffers."""
    import msgspec

    encode = msgspec.json.Encoder().encode
    with path.open("wb") as file:
        return max((file.write(b'{"row":%b}\n' % encode(row)) for row in rows), default=0)


def rows_sql(path: Path, columns: dict[str, str], longest: int) -> str:
    """Reads what `write_rows` wrote."""
    cells = ", ".join(
        f"row[{number}]::{kind} AS {identifier(column)}"
        for number, (column, kind) in enumerate(columns.items(), 1)
    )
    return (
        f"SELECT {cells} FROM read_json({literal(path)}, format = 'newline_delimited',"
        f" columns = {{row: 'VARCHAR[]'}}, maximum_object_size = {longest + 2**20})"
    )


def check_user_query(con: Connection, query: str, tables: Collection[str]) -> None:
    """Refuse anything but one SELECT that reads only `tables`."""
    tree = json.loads(scalar(con, f"SELECT json_serialize_sql({literal(query)})"))
    if tree["error"] and tree["error_type"] == "parser":
        raise SiipipeError(f"the SQL is not valid: {tree['error_message']}")
    if tree["error"] or len(tree["statements"]) != 1:
        raise SiipipeError("the SQL must be a single SELECT")
    _check_node(tree["statements"], frozenset(name.casefold() for name in tables))


def _check_node(node: Any, tables: frozenset[str]) -> None:
    if isinstance(node, list):
        for child in node:
            _check_node(child, tables)
    elif isinstance(node, dict):
        # A WITH name is a table only after its definition; before, it could name a file.
        for definition in node.get("cte_map", {}).get("map", []):
            _check_node(definition["value"], tables)
            tables |= {definition["key"].casefold()}
        if volatile := _volatile_name(node):
            raise SiipipeError(
                f"the SQL uses `{volatile}`, so the same file would not always give the same graph"
            )
        if forbidden := _forbidden_name(node, tables):
            raise SiipipeError(f"the SQL may read only its own table, and not `{forbidden}`")
        _check_node([child for key, child in node.items() if key != "cte_map"], tables)


def _forbidden_name(node: dict[str, Any], tables: frozenset[str]) -> str | None:
    match node.get("type"):
        case "BASE_TABLE":
            name = ".".join(node["qualified_name"]["path"])
            return None if name.casefold() in tables else name
        case "TABLE_FUNCTION":
            name = node["function"]["function_name"]
            return None if name.casefold() in _HARMLESS_TABLE_FUNCTIONS else name
        case "FUNCTION" if _PRYING_FUNCTION.match(node["function_name"]):
            return str(node["function_name"])
        case "SHOW_REF":
            return "the catalogue"
    return None


def _volatile_name(node: dict[str, Any]) -> str | None:
    # `current_date` without brackets is parsed as a column.
    column = node.get("column_names", [""])[-1] if node.get("type") == "COLUMN_REF" else ""
    name = node.get("function_name") or (column if "_" in column else "")
    return name if _VOLATILE_FUNCTION.fullmatch(name) else None
