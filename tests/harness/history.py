"""Every commit that the broker accepted for a group, read from Kafka's own offsets topic."""

import struct
from contextlib import closing
from typing import NamedTuple

from kafka import KafkaConsumer, TopicPartition

from harness.waiting import wait_until
from harness.witness import Witness

_TOPIC = "__consumer_offsets"


class Entry(NamedTuple):
    partition: int
    offset: int


class History:
    """The commits to one topic, from the moment this is made."""

    def __init__(self, witness: Witness, group: str, topic: str):
        self._witness = witness
        self._entries: list[Entry] = []
        # Version 1 of the key, then the two names with their lengths. The partition follows.
        names = (struct.pack(">h", len(name)) + name for name in (group.encode(), topic.encode()))
        self._key_start = b"\0\1" + b"".join(names)
        (self._position,) = witness.ends(_TOPIC).values()

    def entries(self) -> list[Entry]:
        (end,) = self._witness.ends(_TOPIC).values()
        place = TopicPartition(_TOPIC, 0)
        options = {"fetch_max_wait_ms": 50, "enable_auto_commit": False}
        with closing(KafkaConsumer(bootstrap_servers=self._witness.brokers, **options)) as consumer:
            consumer.assign([place])
            consumer.seek(place, self._position)

            def read_to_the_end() -> bool:
                for record in consumer.poll(100, max_records=100_000).get(place, []):
                    if record.value and record.key[:-4] == self._key_start:
                        (partition,) = struct.unpack(">i", record.key[-4:])
                        _version, offset = struct.unpack_from(">hq", record.value)
                        self._entries.append(Entry(partition, offset))
                self._position = consumer.position(place)
                return bool(self._position >= end)

            wait_until(read_to_the_end, f"the end of {_TOPIC}")
        return list(self._entries)

    def offsets(self, partition: int = 0) -> list[int]:
        return [entry.offset for entry in self.entries() if entry.partition == partition]
