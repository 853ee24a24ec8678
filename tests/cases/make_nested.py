#!/usr/bin/python3
"""make_nested.py KIND COUNT [FILLER]: prints a file for tests/targets/nested.c.

The count lies within three lengths, and an offset points past it. FILLER random bytes, which the
parser skips, lie on either side of it.
"""
import struct
import sys
from random import Random


def spell(kind: str, value: int) -> bytes:
    length = (value.bit_length() + 7) // 8
    if kind == "box":
        return value.to_bytes(4, "big")
    if kind == "decimal":
        return b"%d:" % value
    if kind == "asn1" and value > 127:
        return bytes([0x80 + length]) + value.to_bytes(length, "big")
    if kind == "cbor":
        return bytes([0x80 + value]) if value < 24 else b"\x99" + value.to_bytes(2, "big")
    if kind == "ebml":
        return bytes([0x80 + value]) if value < 127 else (0x200000 + value).to_bytes(3, "big")
    if kind == "quic" and value > 63:
        return (0x80000000 + value).to_bytes(4, "big")
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + spell(kind, value >> 7)


def make(kind: str, count: int, filler: int) -> bytes:
    random = Random(1)

    def record(tag: bytes, body: bytes) -> bytes:
        return tag + spell(kind, len(body)) + body

    text = spell("varint" if kind == "box" else kind, 2 * count if kind == "zigzag" else count)
    inner = record(b"G", record(b"T", b"rows") + record(b"C", text))
    middle = (record(b"X", random.randbytes(filler)) + record(b"G", inner + record(b"T", b"a"))
              + record(b"X", random.randbytes(filler)))
    last = 4 + len(record(b"O", b"....")) + len(middle)
    return b"NEST" + record(b"O", struct.pack("<I", last)) + middle + record(b"E", b"end")


if __name__ == "__main__":
    sys.stdout.buffer.write(make(sys.argv[1], int(sys.argv[2]), int([*sys.argv, "3"][3])))
