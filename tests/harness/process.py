"""Child processes that cannot outlive us, and ports for them."""

import random
import socket
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

# The kernel sends the death signal when the thread that forked ends, not the process. So all
# children come from this one thread, which lasts as long as we do.
_parent = ThreadPoolExecutor(max_workers=1, thread_name_prefix="spawn")
_port_claims: list[socket.socket] = []


def spawn(command: Sequence[str | Path], **options: Any) -> "subprocess.Popen[Any]":
    """Popen, for a child that is killed when this process ends, even by kill -9."""
    tied = ["setpriv", "--pdeathsig", "KILL", *map(str, command)]
    return _parent.submit(lambda: subprocess.Popen(tied, **options)).result()


def claim_port(port: int) -> bool:
    """Whether the loopback port was free. No process can claim it again while this one lives.

    A server binds its port seconds after it is chosen, so a probe alone would let two test
    processes choose the same. The claim is an abstract socket named for the port.
    """
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0ackline-port-{port}")
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
    except OSError:
        claim.close()
        return False
    _port_claims.append(claim)
    return True


def free_port() -> int:
    """A loopback port below those that the kernel hands out, so it stays free over a restart."""
    for port in random.SystemRandom().sample(range(12_000, 32_000), 200):
        if claim_port(port):
            return port
    raise OSError("found no free port on 127.0.0.1")
