"""Settings and steps that the tests on real Kafka share."""

from collections.abc import Sequence

from harness import Driver, wait_until

POLICIES = ("RECORD", "BATCH", "TIME", "COUNT", "COUNT_TIME", "MANUAL", "MANUAL_IMMEDIATE")
PER_RECORD_POLICIES = ("RECORD", "MANUAL_IMMEDIATE")
MODES = ("sync", "batched")
WAYS = ("run", "batch", "poll")

NEVER = 2_000_000_000  # as a count or a time

# No commit is due until the test asks for one, or closes.
ON_REQUEST = {"commit.policy": "COUNT", "commit.count": NEVER, "commit.idle_ms": 0}

# The next process takes the place of a killed one at once, not after the session timeout.
SAME_INSTANCE = {"group.instance.id": "only"}

# A member hears of a rebalance through its heartbeat.
EAGER = {"partition.assignment.strategy": "range", "heartbeat.interval.ms": 100}
COOPERATIVE = {**EAGER, "partition.assignment.strategy": "cooperative-sticky"}
KIP_848 = {"group.protocol": "consumer"}


def wait_for_balance(members: Sequence[Driver], partitions: int) -> None:
    """Waits until the partitions are shared evenly, each with one owner."""

    def balanced() -> bool:
        for member in members:
            assert member.journal.end is None, member.report()
        shares = [member.assignment() for member in members]
        sizes = [len(share) for share in shares]
        whole = sum(sizes) == len(set().union(*shares)) == partitions
        return whole and max(sizes) - min(sizes) <= 1

    wait_until(balanced, f"{len(members)} members to share {partitions} partitions")


def wait_for_stat(driver: Driver, name: str, at_least: int, timeout: float = 60) -> None:
    driver.wait_until(lambda: driver.stats()[name] >= at_least, f"{at_least} {name}", timeout)
