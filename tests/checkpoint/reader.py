"""A checkpoint reader that follows docs/checkpoint-format.md and shares no code with ackline."""

from __future__ import annotations

import struct
import zlib

PREFIX = "ack1:"
DIGITS = "".join(chr(c) for c in range(0x21, 0x7F) if chr(c) not in "\"'\\")
SINGLES = 63
MAX_OFFSET = 2**63 - 1


def _number(digits: str) -> int:
    value = 0
    for digit in digits:
        value = value * 91 + DIGITS.index(digit)
    return value


class _Bits:
    """The bits of a body. Raises ValueError where the body is damaged."""

    def __init__(self, body: str) -> None:
        groups = []
        for at in range(0, len(body), 2):
            digits = body[at : at + 2]
            width = 13 if len(digits) == 2 else 6
            groups.append(format(_number(digits), f"0{width}b"))
            if len(groups[-1]) > width:
                raise ValueError("a group is too large")
        self.bits = "".join(groups)
        self.size = len(body)
        self.at = 0

    def take(self, width: int) -> int:
        self.at += width
        if self.at > len(self.bits):
            raise ValueError("the body ends early")
        return int("0" + self.bits[self.at - width : self.at], 2)

    def value(self, shift: int) -> int:
        zeros = 0
        while not self.take(1):
            zeros += 1
        if zeros < 8:
            return zeros << shift | self.take(shift)
        width = zeros - 5 + shift
        return 1 << width | self.take(width)

    def at_end(self) -> bool:
        pairs, rest = divmod(self.at, 13)
        needed = 2 * pairs + (rest > 0) + (rest > 6)
        return needed == self.size and "1" not in self.bits[self.at :]


def _ranges(bits: _Bits, offset: int) -> list[tuple[int, int]]:
    open_shift, settled_shift = bits.take(6), bits.take(6)
    ranges = []
    while not bits.at_end():
        if open_shift == SINGLES:
            open_run = 1
            while (settled_run := bits.value(settled_shift)) == 0:
                open_run += 1
        else:
            open_run = bits.value(open_shift) + 1
            settled_run = bits.value(settled_shift) + 1
        start = offset + open_run
        offset = start + settled_run
        ranges.append((start, offset))
    if not ranges or settled_shift > 62 or offset > MAX_OFFSET:
        raise ValueError("the body is out of bounds")
    return ranges


def read(
    cluster_id: str, topic: str, partition: int, offset: int, metadata: str
) -> list[tuple[int, int]] | None:
    """The settled ranges [start, end) above offset, or None for metadata to be ignored."""
    if not metadata:
        return []
    if not metadata.startswith(PREFIX) or not 10 < len(metadata) <= 32767 or offset < 0:
        return None
    content, checksum = metadata[:-5], metadata[-5:]
    place = f"{cluster_id}\0{topic}\0".encode() + struct.pack(">iq", partition, offset)
    try:
        if zlib.crc32(place + content.encode("ascii")) != _number(checksum):
            return None
        return _ranges(_Bits(content[len(PREFIX) :]), offset)
    except ValueError:
        return None
