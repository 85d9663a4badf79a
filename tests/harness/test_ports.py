import socket
import subprocess
import sys
from pathlib import Path

from harness.process import claim_port, free_port


def test_another_process_cannot_claim_a_port_that_we_have_yet_to_bind():
    port = free_port()
    script = f"from harness.process import claim_port; print(claim_port({port}))"
    answer = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parents[1])
    assert answer == b"False\n"


def test_a_port_in_use_cannot_be_claimed():
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert not claim_port(server.getsockname()[1])
