from tests.services.fixtures import mysql  # noqa: F401
