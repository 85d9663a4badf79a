import uuid
from pathlib import Path

import pytest

import postgres


@pytest.fixture(scope="session")
def sources():
    return Path(__file__).parents[2] / "docs/examples"


@pytest.fixture
def example(build, serve):
    """example(name, topic, settings="", env={}) runs one, as built by meson."""
    return lambda name, *rest, **options: serve([build / "docs/examples" / name], *rest, **options)


@pytest.fixture(scope="session")
def postgres_server():
    with postgres.server() as database:
        yield database


@pytest.fixture
def db(postgres_server, sources):
    """A new database with the examples' tables."""
    name = f"test_{uuid.uuid4().hex}"
    postgres_server.query(f"CREATE DATABASE {name}")
    database = postgres.Database(postgres_server.home, name)
    database.query((sources / "schema.sql").read_text())
    return database
