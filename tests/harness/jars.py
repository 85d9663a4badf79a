"""Fetches Apache Kafka with Maven, once for all checkouts."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

POM = Path(__file__).with_name("pom.xml")


def cache_directory() -> Path:
    """Where ./dev and the tests keep what they fetch."""
    path = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ackline"
    path.mkdir(parents=True, exist_ok=True)
    return path


def classpath() -> str:
    """The Java class path of the broker and its tools."""
    jars = cache_directory() / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:12]}"
    with jars.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not jars.exists():
            _fetch(jars)
    return f"{jars}/*"


def _fetch(jars: Path) -> None:
    print(f"Fetching Apache Kafka with Maven into {jars}", file=sys.stderr)
    partial = jars.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    goal = ["dependency:copy-dependencies", f"-DoutputDirectory={partial}"]
    maven = subprocess.run(["mvn", "-q", "-B", "-f", POM, *goal], capture_output=True, text=True)
    if maven.returncode != 0:
        raise RuntimeError(f"Maven could not fetch Kafka:\n{maven.stdout}{maven.stderr}")
    partial.rename(jars)
