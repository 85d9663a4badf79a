"""The judge excuses a late commit only on the proxy's word, so that word must be exact."""

import socket
import struct

from chaos.proxy import OFFSET_COMMIT, Proxy
from harness import free_port, wait_until


def frame(body):
    return struct.pack(">i", len(body)) + body


def commit(number):
    return frame(struct.pack(">hhih", OFFSET_COMMIT, 7, number, 3) + b"g-1")


def test_only_a_request_that_had_no_answer_when_the_client_hung_up_is_a_straggler():
    front = free_port()
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        Proxy({0: (front, server.getsockname()[1])}) as proxy,
        socket.create_connection(("127.0.0.1", front)) as client,
    ):
        sent = commit(1) + commit(2)
        client.sendall(sent)
        with server.accept()[0] as broker:
            assert broker.recv(len(sent), socket.MSG_WAITALL) == sent
            broker.sendall(frame(b"one"))
            assert client.recv(7, socket.MSG_WAITALL) == frame(b"one")
            client.close()
            (straggler,) = wait_until(lambda: proxy.stragglers, "the proxy to notice")

    assert straggler[1:] == ("g-1", OFFSET_COMMIT, commit(2))
