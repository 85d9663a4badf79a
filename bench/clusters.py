"""Where the records are: Apache Kafka behind proxies, the mock cluster, or the user's brokers."""

import os
import uuid
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from kafka.errors import KafkaError

from harness import Cluster, Commit, Listener, Witness
from model import BenchError, Topic
from processes import Server, output_of

# The tests' broker hurries its housekeeping, which would take CPU from the contenders.
_CALM = {"log.cleaner.backoff.ms": 15_000, "log.retention.check.interval.ms": 300_000}
_JVM = ("-Xms1g", "-Xmx1g", "-XX:+UseParallelGC")

# The harness raises AssertionError when it has waited too long for the cluster.
FAILURES = (BenchError, KafkaError, AssertionError)

_PROBE = Topic("probe", 1, 1)


class Brokers:
    """A cluster that the user names, at whatever distance it is. The others build on it."""

    description = "brokers named with --brokers"
    batch_bytes = 64 << 10  # of the producer that fills the topics
    most_each = 1 << 62  # records that a partition keeps

    def __init__(self, stack: ExitStack, programs: Path, address: str):
        self._stack = stack
        self._programs = programs
        self._address = address
        self._prefix = f"ackline-bench-{uuid.uuid4().hex[:8]}"
        self._witness = stack.enter_context(Witness(address))
        self._filled: set[Topic] = set()
        self._groups = 0

    def address(self, rtt_ms: int) -> str:
        """For a client that is to be so far away, until the next call."""
        return self._address

    def new_group(self) -> str:
        self._groups += 1
        return f"{self._prefix}-{self._groups}"

    def fitted(self, topic: Topic) -> Topic:
        return replace(topic, each=min(topic.each, self.most_each))

    def provide(self, topic: Topic) -> str:
        """Returns the topic's name on the cluster, once it holds its records."""
        name = f"{self._prefix}-{topic.name}"
        if topic not in self._filled:
            self._create(name, topic.partitions)
            shape = map(str, (topic.partitions, topic.each, topic.keys, self.batch_bytes))
            output_of([self._programs / "bench-fill", self._direct(), name, *shape])
            os.sync()  # or the kernel writes the log out during somebody's run
            self._filled.add(topic)
        return name

    def store_start(self, group: str, topic: str, partitions: int) -> None:
        """So that a run is a service that restarts, and not one that runs for the first time."""
        self._witness.commit(group, topic, dict.fromkeys(range(partitions), Commit(0)))

    def committed(self, group: str, topic: str) -> dict[int, int]:
        return self._witness.offsets(group, topic)

    def round_trip(self, rtt_ms: int, commits: int) -> float:
        """R: the median time of a commit, in seconds."""
        self.provide(_PROBE)  # first, as filling a topic takes the mock's delay away
        return self._time_commits(self.address(rtt_ms), commits)

    def warm_up(self, commits: int) -> None:
        pass

    def _time_commits(self, address: str, commits: int) -> float:
        words = [address, self.new_group(), self.provide(_PROBE), str(commits)]
        return float(output_of([self._programs / "bench-round-trip", *words]))

    def _direct(self) -> str:
        return self._address

    def _create(self, name: str, partitions: int) -> None:
        self._stack.callback(self._witness.delete_topic, name)
        self._witness.create_topic(name, partitions)


class LocalKafka(Brokers):
    description = "Apache Kafka, one node on loopback, behind a delay proxy"

    def __init__(self, stack: ExitStack, programs: Path, rtts_ms: Sequence[int]):
        listeners = {rtt: Listener(f"RTT{rtt}", proxied=True) for rtt in rtts_ms}
        cluster = stack.enter_context(Cluster(1, _CALM, list(listeners.values()), _JVM))
        super().__init__(stack, programs, cluster.brokers)
        self._far = {rtt: cluster.brokers_at(way.name) for rtt, way in listeners.items()}
        (node,) = cluster.nodes
        for rtt, way in listeners.items():
            numbers = (node.advertised_ports[way.name], node.ports[way.name], rtt * 1000)
            Server(stack, [programs / "bench-proxy", *map(str, numbers)])

    def address(self, rtt_ms: int) -> str:
        return self._far[rtt_ms]

    def warm_up(self, commits: int) -> None:
        """A broker that is still compiling its commit path would flatter every ratio to R."""
        self._time_commits(self._address, commits)

    def _create(self, name: str, partitions: int) -> None:
        self._witness.create_topic(name, partitions)


class MockCluster(Brokers):
    description = "librdkafka's mock cluster"
    batch_bytes = 1_000_000  # it answers a fetch with one batch of each partition
    most_each = 40_000

    def __init__(self, stack: ExitStack, programs: Path):
        self._partitions: dict[str, int] = {}
        self._mock = Server(stack, [programs / "bench-mock"])
        super().__init__(stack, programs, self._mock.greeting)

    def address(self, rtt_ms: int) -> str:
        self._mock.ask(f"rtt {rtt_ms}")
        return self._address

    def store_start(self, group: str, topic: str, partitions: int) -> None:
        """The witness cannot talk to the mock, so its groups start with no offsets."""

    def committed(self, group: str, topic: str) -> dict[int, int]:
        self._direct()
        offsets = self._mock.ask(f"committed {group} {topic} {self._partitions[topic]}")
        return {p: offset for p, offset in enumerate(map(int, offsets.split())) if offset >= 0}

    def _direct(self) -> str:
        return self.address(0)

    def _create(self, name: str, partitions: int) -> None:
        self._mock.ask(f"topic {name} {partitions}")
        self._partitions[name] = partitions
