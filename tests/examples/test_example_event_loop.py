"""The libuv example, with the test as its backend."""

import random
import socket
import struct

import pytest

from harness import fill, wait_for
from harness.waiting import PATIENCE

IN_FLIGHT = 2000
KEYS = 3000


@pytest.fixture
def connect(example, tmp_path, monkeypatch):
    """connect(topic) starts the example, and returns it with the backend's end of the socket."""
    monkeypatch.chdir(tmp_path)  # the whole path may be too long for a socket
    with socket.socket(socket.AF_UNIX) as listener:
        listener.settimeout(PATIENCE)
        listener.bind("backend.sock")
        listener.listen()

        def connect(topic, settings=""):
            service = example("event_loop", topic, settings, directory=tmp_path)
            with listener.accept()[0] as connection:
                connection.settimeout(PATIENCE)
                return service, connection.makefile("rwb")

        yield connect


def next_request(backend):
    """Its ticket, and the number that is its value."""
    ticket, size = struct.unpack("=8sQ", backend.read(16))
    return ticket, int(backend.read(size))


def answer(backend, tickets):
    """In two writes, so that a ticket may arrive in pieces."""
    whole = b"".join(tickets)
    for piece in (whole[:-3], whole[-3:]):
        backend.write(piece)
        backend.flush()


def test_two_thousand_requests_are_in_flight_in_key_order(brokers, witness, topic, group, connect):
    total = 10 * KEYS
    fill(brokers, topic, total, keys=KEYS)
    service, backend = connect(topic)
    shuffle = random.Random(0)
    held, done, most = {}, set(), 0

    def unfinished_keys():
        return sum(last not in done for last in range(total - KEYS, total))

    with backend:
        while len(done) < total:
            # One record of each unfinished key is due, up to the limit.
            for _ in range(min(IN_FLIGHT, unfinished_keys()) - len(held)):
                ticket, number = next_request(backend)
                assert number not in done
                assert number not in held
                assert number < KEYS or number - KEYS in done
                held[number] = ticket
            most = max(most, len(held))
            finished = shuffle.sample(sorted(held), min(700, len(held)))
            done.update(finished)
            answer(backend, [held.pop(number) for number in finished])

        wait_for(lambda: witness.committed(group, topic), total)
        assert service.stop() == 0
        assert backend.read() == b""
    assert most == IN_FLIGHT


def test_no_more_are_sent_and_only_answers_are_committed(brokers, witness, topic, group, connect):
    fill(brokers, topic, KEYS, keys=KEYS)
    service, backend = connect(topic, "drain_ms = 100;")
    with backend:
        tickets = [next_request(backend)[0] for _ in range(IN_FLIGHT)]
        answer(backend, tickets[:5])
        assert [next_request(backend)[1] for _ in range(5)] == list(range(2000, 2005))
        assert service.stop() == 0
        assert backend.read() == b""
    assert witness.committed(group, topic) == 5


def test_a_backend_that_goes_away_ends_the_service(brokers, witness, topic, group, connect):
    fill(brokers, topic, 3)
    service, backend = connect(topic, "drain_ms = 100;")
    with backend:
        tickets = [next_request(backend)[0] for _ in range(3)]
        answer(backend, tickets[:1])
    assert service.wait() == 1
    assert "the backend has gone" in service.log()
    assert witness.committed(group, topic) == 1


def test_a_missing_backend_ends_the_service(topic, example):
    service = example("event_loop", topic)
    assert service.wait() == 1
    assert "no such file" in service.log()
