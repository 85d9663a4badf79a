"""One broker for all of pytest's worker processes, started when the first of them asks."""

import socket
import threading
import uuid
from contextlib import ExitStack

from harness.cluster import Cluster


class SharedBroker:
    """Lives in pytest's first process, since any worker may finish before the others."""

    def __init__(self) -> None:
        self.address = f"ackline-{uuid.uuid4().hex}"
        self._resources = ExitStack()
        self._starting = threading.Lock()
        self._answer = ""
        self._server = socket.socket(socket.AF_UNIX)
        self._server.bind(f"\0{self.address}")
        self._server.listen()
        threading.Thread(target=self._serve, daemon=True).start()

    def close(self) -> None:
        with self._starting:
            self._resources.close()

    def _serve(self) -> None:
        while True:
            with self._server.accept()[0] as worker, self._starting:
                self._answer = self._answer or self._start()
                worker.sendall(self._answer.encode())

    def _start(self) -> str:
        try:
            return self._resources.enter_context(Cluster()).brokers
        except Exception as error:
            return f"Kafka did not start: {error}"


def shared_brokers(address: str) -> str:
    """The bootstrap list of the SharedBroker at `address`."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(f"\0{address}")
        with connection.makefile() as reply:
            answer = reply.read()
    if not answer.startswith("127.0.0.1:"):
        raise RuntimeError(answer)
    return answer
