"""A program that reads ./service.conf, as the examples do."""

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from harness.process import spawn
from harness.waiting import PATIENCE


class Service:
    """Runs in `directory`, where it leaves its output. `settings` are config text."""

    def __init__(
        self,
        command: Sequence[str | Path],
        directory: Path,
        *,
        brokers: str,
        group: str,
        topic: str,
        settings: str = "",
        env: Mapping[str, str] | None = None,
    ):
        directory.mkdir(exist_ok=True)
        self.directory = directory
        required = {"brokers": brokers, "group": group, "topics": topic}
        text = "".join(f"{key} = {json.dumps(value)};\n" for key, value in required.items())
        (directory / "service.conf").write_text(text + settings)
        with (directory / "stdout").open("wb") as out, (directory / "stderr").open("wb") as log:
            self.process = spawn(
                command,
                cwd=directory,
                env={**os.environ, **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=log,
            )

    def output(self) -> list[str]:
        return (self.directory / "stdout").read_text().splitlines()

    def log(self) -> str:
        return (self.directory / "stderr").read_text()

    def wait(self) -> int:
        return self.process.wait(PATIENCE)

    def stop(self) -> int:
        """Sends SIGTERM, and returns the exit status."""
        self.process.terminate()
        return self.wait()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
