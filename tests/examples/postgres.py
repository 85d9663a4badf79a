"""A PostgreSQL server of our own, on a socket in a scratch directory."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import spawn, wait_until

BIN = Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip())
PSQL = [str(BIN / "psql"), "--no-psqlrc", "--quiet", "-At", "--set=ON_ERROR_STOP=1"]


class Database:
    def __init__(self, home: Path, name: str):
        self.home = home
        self.env = {
            "PGHOST": str(home),
            "PGHOSTADDR": "",
            "PGPORT": "5432",
            "PGUSER": "test",
            "PGDATABASE": name,
        }

    def query(self, sql: str) -> list[str]:
        """The rows, each with | between its columns."""
        env = {**os.environ, **self.env}
        return subprocess.check_output([*PSQL, "-c", sql], env=env, text=True).splitlines()

    def number(self, sql: str) -> int:
        return int(self.query(sql)[0])

    def sessions(self, where: str = "true") -> int:
        """How many of the examples' connections meet a condition on pg_stat_activity."""
        return self.number(f"SELECT count(*) FROM {_OTHERS} AND {where}")

    def disconnect_all(self) -> None:
        self.query(f"SELECT pg_terminate_backend(pid) FROM {_OTHERS}")

    @contextmanager
    def locked(self, table: str) -> Iterator[None]:
        """Makes the table's writers wait."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with spawn(PSQL, env={**os.environ, **self.env}, text=True, **pipes) as psql:
            assert psql.stdin
            assert psql.stdout
            print(f"BEGIN; LOCK {table} IN SHARE MODE; SELECT 1;", file=psql.stdin, flush=True)
            assert psql.stdout.readline() == "1\n"
            yield


_OTHERS = (
    "pg_stat_activity WHERE datname = current_database()"
    " AND backend_type = 'client backend' AND application_name <> 'psql'"
)


@contextmanager
def server() -> Iterator[Database]:
    with tempfile.TemporaryDirectory(prefix="ackline-postgres-") as scratch:
        home = Path(scratch)
        # It refuses to run as root. A change of user clears the death signal, so that comes again.
        unprivileged = []
        if os.geteuid() == 0:
            shutil.chown(home, "nobody")
            unprivileged = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
            unprivileged += ["--pdeathsig=KILL"]
        data = f"{home}/data"
        initdb = [str(BIN / "initdb"), "--no-sync", "--no-locale", "--auth=trust", "-U", "test"]
        subprocess.run([*unprivileged, *initdb, data], cwd=home, check=True)

        options = ["-D", data, "-k", scratch, "-p", "5432", "-h", "", "-F", "--jit=off"]
        with spawn([*unprivileged, BIN / "postgres", *options], cwd=home) as process:
            try:
                database = Database(home, "postgres")
                probe = [str(BIN / "pg_isready"), "--quiet"]
                env = {**os.environ, **database.env}
                wait_until(lambda: subprocess.call(probe, env=env) == 0, "PostgreSQL to start")
                yield database
            finally:
                process.send_signal(signal.SIGQUIT)
