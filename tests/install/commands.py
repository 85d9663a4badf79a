"""Running the commands that a user would type."""

import os
import subprocess
from pathlib import Path

from abi import ROOT

EXAMPLES = ROOT / "docs/examples"


def sh(script: str, directory: Path, env: dict[str, str] | None = None) -> str:
    """Returns what the script prints, and fails with that if the script does."""
    __tracebackhide__ = True
    result = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        cwd=directory,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, f"{script}\n{result.stdout[-6000:]}{result.stderr[-6000:]}"
    return result.stdout


class Installed:
    """A copy of ackline under `prefix`, and the environment that finds it there."""

    def __init__(self, prefix: Path):
        (description,) = prefix.rglob("ackline.pc")
        self.prefix = prefix
        self.libdir = description.parents[1]
        self.env = {
            "PATH": f"{prefix}/bin:{os.environ['PATH']}",
            "LD_LIBRARY_PATH": str(self.libdir),
            "PKG_CONFIG_PATH": str(description.parent),
        }

    @classmethod
    def staged(cls, root: Path, prefix: str) -> "Installed":
        """One that was built for `prefix`, and put under `root` to keep it off the system."""
        installed = cls(root / prefix.lstrip("/"))
        description = installed.libdir / "pkgconfig/ackline.pc"
        description.write_text(description.read_text().replace("prefix=", f"prefix={root}", 1))
        return installed


def needed(program: Path) -> str:
    return sh(f"readelf --dynamic '{program}' | grep NEEDED", program.parent)
