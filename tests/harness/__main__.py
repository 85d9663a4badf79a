"""./dev kafka: a real broker to play with."""

import argparse
import json
import signal
from contextlib import suppress

from harness import Cluster, Record, Witness, produce


def order(number: int) -> Record:
    """As docs/examples/worker.py expects it."""
    value = json.dumps({"id": number, "item": f"item {number % 7}"})
    return Record(value.encode(), f"customer {number % 20}".encode(), partition=number % 4)


def main() -> None:
    parser = argparse.ArgumentParser("./dev kafka", description="Run Apache Kafka until Ctrl-C.")
    parser.add_argument("--nodes", type=int, choices=(1, 3), default=1)
    nodes = parser.parse_args().nodes

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print("Starting Apache Kafka...", flush=True)
    with (
        suppress(KeyboardInterrupt),
        Cluster(nodes, {"auto.create.topics.enable": "true"}) as cluster,
    ):
        with Witness(cluster.brokers) as witness:
            witness.create_topic("orders", partitions=4)
        produce(cluster.brokers, "orders", map(order, range(1000)))
        print(
            f"Kafka is at {cluster.brokers}, with 1,000 records in the topic 'orders'. Try:\n\n"
            f"  build/release/cmd/ackline consume -b {cluster.brokers} -G demo orders\n"
            f"  echo hello | kcat -P -b {cluster.brokers} -t orders\n\n"
            f"Its logs are in {cluster.home}. Ctrl-C stops it and deletes its data.",
            flush=True,
        )
        signal.pause()


if __name__ == "__main__":
    main()
