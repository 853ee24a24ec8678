#!/usr/bin/python3
"""make_defects.py FOLDER: inputs for several defects of each of three libraries.

An input is FOLDER/LIBRARY/DEFECT-N. Each is built from its format's specification to declare a
size that the library trusts, or to make it slow. Those of one defect differ in size or in shape.
"""
import sys
from pathlib import Path
from struct import pack


def pnm(side: int) -> bytes:
    return b"P6 %d %d 255\n" % (side, side)


def tga(side: int) -> bytes:
    return pack("<BBB5xHHHHBB", 0, 0, 2, 0, 0, side, side, 32, 0)


def bmp(side: int) -> bytes:
    return b"BM" + pack("<IIIIiiHH24x", 54, 0, 54, 40, side, side, 1, 24)


def psd(side: int) -> bytes:
    return b"8BPS" + pack(">H6xHIIHHIIIH", 1, 4, side, side, 8, 3, 0, 0, 0, 0)


def gif(side: int) -> bytes:
    """Its buffers have 4, 4 and 1 bytes a pixel. The side decides which tips the total."""
    return b"GIF89a" + pack("<HHBBB", side, side, 0, 0, 0) + b";"


def cbor(major: int, count: int, is_long: bool) -> bytes:
    return pack(">BQ", major << 5 | 27, count) if is_long else pack(">BI", major << 5 | 26, count)


LIBRARIES = {
    "stb_image": {
        **{make.__name__: [make(side) for side in (20000, 22000)] for make in (pnm, tga, bmp, psd)},
        "gif": [gif(side) for side in (20000, 7000, 5600)],
    },
    "libcbor": {
        name: [cbor(major, 200_000_000, False), b"\x81" + cbor(major, 300_000_000, True)]
        for name, major in (("array", 4), ("map", 5))
    },
    "md4c": {
        "brackets": [b"]([\n" * 80000, b"x]([\n" * 100000],
        "labels": [b"[a]: /b\n\n" + b"[" * depth + b"]" * depth for depth in (30000, 60000)],
    },
}

if __name__ == "__main__":
    for library, defects in LIBRARIES.items():
        folder = Path(sys.argv[1], library)
        folder.mkdir(parents=True)
        for defect, inputs in defects.items():
            for number, content in enumerate(inputs, 1):
                (folder / f"{defect}-{number}").write_bytes(content)
