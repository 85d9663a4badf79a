-- The tables of bulk_sink.c and exactly_once.c. `records` has no key, so a repeat would show.
CREATE TABLE records (topic text, partition integer, "offset" bigint, value bytea);

CREATE TABLE progress (
    topic text,
    partition integer,
    next_offset bigint NOT NULL,
    PRIMARY KEY (topic, partition)
);
