import os
from urllib.parse import unquote, urlsplit
from uuid import uuid4

import pymysql
import pytest


@pytest.fixture
def mysql():
    """Runs a script in a new database, and gives that database's URL."""
    server = os.environ["SIIPIPE_TEST_MYSQL"]
    address, name = urlsplit(server), f"mapping_{uuid4().hex}"
    connection = pymysql.connect(
        host=address.hostname,
        port=address.port,
        user=address.username,
        password=unquote(address.password),
        sql_mode="ANSI_QUOTES",
        autocommit=True,
        client_flag=pymysql.constants.CLIENT.MULTI_STATEMENTS,
    )

    def fill(script: str) -> str:
        with connection.cursor() as cursor:
            cursor.execute(script)
        return f"{server}/{name}"

    with connection:
        fill(f"CREATE DATABASE {name} CHARACTER SET utf8mb4; USE {name}")
        yield fill
        fill(f"DROP DATABASE {name}")
