"""The topics, and each contender with its settings."""

from collections.abc import Callable, Mapping, Sequence

from model import Cell, Contender, Topic

POLICIES = ("BATCH", "RECORD", "TIME", "COUNT", "COUNT_TIME", "MANUAL", "MANUAL_IMMEDIATE")
HANDLER_US = 150
WORKERS = 64

# A contender that waits for its commits gets as many records as take about this long.
_SECONDS = 1.0
_FEWEST_TRIPS = 8

# Records to a commit in Spring's modes, which all wait for it. TIME's are too rare to count.
_SPRING_STRIDES = {
    "RECORD": 1,
    "MANUAL_IMMEDIATE": 1,
    "BATCH": 500,
    "MANUAL": 500,
    "COUNT": 1000,
    "COUNT_TIME": 1000,
}

# librdkafka stops fetching for up to a second when its queue is full. ackline works around that
# within its memory bound; its peers are given a queue that never fills.
_ENDLESS_QUEUE = {"queued.min.messages": "10000000", "queued.max.messages.kbytes": "2097151"}


class Cells:
    """Makes cells. `fetch` is ackline's librdkafka settings, and `extra` the user's --set."""

    def __init__(
        self,
        round_trips: Mapping[int, float],
        fetch: Mapping[str, str],
        extra: Sequence[str],
        scale: float,
        fitted: Callable[[Topic], Topic],
    ):
        def topic(name: str, partitions: int, each: int, keys: int = 0) -> Topic:
            return fitted(Topic(name, partitions, max(round(each * scale), 1), keys))

        self.round_trips = round_trips
        self._fetch = fetch
        self._properties = [f"{k}={v}" for k, v in {**fetch, **_ENDLESS_QUEUE}.items()]
        self._extra = extra
        self._scale = scale
        self.main = topic("main", 16, 100_000)
        # For slow runs, which would otherwise spend their first moments prefetching.
        self.short = topic("short", WORKERS, 150)
        self.keyed = topic("keyed", 1, 80_000, keys=1000)
        self.narrow = topic("narrow", 10, 160_000)
        self.wide = topic("wide", 1000, 1600)

    def _cell(self, contender: Contender, rtt: int, topic: Topic, stride: int = 0) -> Cell:
        """`stride` is how many records the contender handles to a round trip, if that limits it."""
        trips = max(round(_SECONDS * self._scale / self.round_trips[rtt]), _FEWEST_TRIPS)
        return Cell(contender, topic, rtt, min(stride * trips or topic.records, topic.records))

    def _ackline(self, name: str, allocator: str, *words: str) -> Contender:
        return Contender(f"ackline {name}", "ackline", (*words, *self._extra), allocator)

    def batched(self, policy: str, rtt: int, allocator: str) -> Cell:
        words = (f"commit.policy={policy}", "commit.mode=batched")
        name = f"{policy}, batched" if policy in ("RECORD", "MANUAL_IMMEDIATE") else policy
        return self._cell(self._ackline(name, allocator, *words), rtt, self.main)

    def working(self, policy: str, mode: str, rtt: int, allocator: str) -> Cell:
        """With a handler that computes."""
        words = (f"commit.policy={policy}", f"commit.mode={mode}", f"spin_us={HANDLER_US}")
        contender = self._ackline(f"{policy}, {mode}, 0.15 ms handler", allocator, *words)
        return self._cell(contender, rtt, self.short, 1 if mode == "sync" else 0)

    def record_sync(self, workers: int, rtt: int, allocator: str) -> Cell:
        name = "RECORD, sync" + (f", {workers} workers" if workers > 1 else "")
        words = ("commit.policy=RECORD", f"delivery.workers={workers}")
        contender = self._ackline(name, allocator, *words)
        return self._cell(contender, rtt, self.short, 1 if workers == 1 else 0)

    def bounded(self, bound: int, rtt: int, allocator: str) -> Cell:
        name = f"BATCH, max_replay {bound:,}"
        contender = self._ackline(name, allocator, f"commit.max_replay={bound}")
        return self._cell(contender, rtt, self.main, bound)

    def key_order(self, rtt: int, allocator: str) -> Cell:
        words = ("delivery.order=key", f"delivery.workers={WORKERS}", "sleep_us=1000")
        name = f"BATCH, key order, {WORKERS} workers, 1 ms sleep"
        return self._cell(self._ackline(name, allocator, *words), rtt, self.keyed)

    def sleepers(self, rtt: int, allocator: str) -> Cell:
        name = f"{WORKERS} threads that sleep 1 ms"
        contender = Contender(name, "sleepers", (str(WORKERS), "1000"), allocator)
        return self._cell(contender, rtt, self.keyed)

    def spread_over(self, topic: Topic, rtt: int, allocator: str) -> Cell:
        contender = self._ackline(f"BATCH, {topic.partitions:,} partitions", allocator)
        return self._cell(contender, rtt, topic)

    def windowed(self, times: int, rtt: int, allocator: str) -> Cell:
        """An empty handler would leave the window empty, so this one keeps 40% of it open."""
        records = 50_000 * times
        words = (f"window.records={records}", f"window.bytes={times << 26}")
        name = f"BATCH, window of {records:,}"
        contender = self._ackline(name, allocator, *words, f"hold={records * 2 // 5}")
        return self._cell(contender, rtt, self.main)

    def idle(self, rtt: int, allocator: str) -> Cell:
        contender = Contender("ackline BATCH, idle", "idle", tuple(self._extra), allocator)
        return self._cell(contender, rtt, self.short)

    def tool(self, program: str, rtt: int, allocator: str) -> Cell:
        name = "ackline consume " + {"print": "-J", "exec": "--exec"}[program]
        words = tuple(word for setting in self._extra for word in ("--set", setting))
        return self._cell(Contender(name, program, words, allocator), rtt, self.main)

    def kcat(self, rtt: int, allocator: str) -> Cell:
        properties = [*self._properties, "auto.offset.reset=earliest"]
        words = ("-F", "/dev/null", *(word for each in properties for word in ("-X", each)))
        return self._cell(Contender("kcat -J", "kcat", words, allocator), rtt, self.main)

    def librdkafka(self, loop: str, rtt: int, allocator: str) -> Cell:
        name = {
            "bare": "bare loop",
            "auto": "librdkafka, auto-commit",
            "record": "librdkafka, commit per record",
        }[loop]
        contender = Contender(name, "librdkafka", (loop, *self._properties), allocator)
        if loop == "record":
            return self._cell(contender, rtt, self.short, 1)
        return self._cell(contender, rtt, self.main)

    def spring(self, mode: str, rtt: int) -> Cell:
        stride = _SPRING_STRIDES.get(mode, 0)
        topic = self.short if stride == 1 else self.main
        return self._cell(Contender(f"Spring {mode}", "spring", (mode,)), rtt, topic, stride)

    def franz(self, rtt: int, equal_fetches: bool) -> Cell:
        contender = Contender("franz-go", "franz")
        if equal_fetches:
            sizes = (self._fetch["fetch.max.bytes"], self._fetch["max.partition.fetch.bytes"])
            contender = Contender("franz-go, ackline's fetch sizes", "franz", sizes)
        return self._cell(contender, rtt, self.main)
