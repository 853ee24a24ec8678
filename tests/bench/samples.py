"""Valid files of many formats, generated from a seed. `scale` is about the size of the content."""
import bz2
import gzip
import io
import json
import lzma
import marshal
import struct
import subprocess
import tarfile
import tempfile
import zipfile
from random import Random
from typing import Callable

Maker = Callable[[Random, int], bytes]


def words(random: Random, scale: int) -> list[str]:
    return ["".join(random.choices("etaoinshrdlu", k=random.randint(2, 9)))
            for _ in range(scale // 7 + 1)]


def text(random: Random, scale: int) -> bytes:
    return " ".join(words(random, scale)).encode() + b"\n"


def rows(random: Random, scale: int) -> list[object]:
    return [{"id": i, "name": word, "tags": [i, word]}
            for i, word in enumerate(words(random, scale // 7))]


def xml(random: Random, scale: int) -> bytes:
    items = "".join(f'<item id="{i}">{word}</item>'
                    for i, word in enumerate(words(random, scale // 4)))
    return f"<list>{items}</list>".encode()


def ppm(random: Random, scale: int) -> bytes:
    side = int((scale / 3) ** 0.5) + 1
    shades = random.choices(range(0, 256, 51), k=3 * side * side)
    return f"P6 {side} {side} 255\n".encode() + bytes(shades)


def tar(random: Random, scale: int) -> bytes:
    content, buffer = text(random, scale), io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        member = tarfile.TarInfo("words")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()[:len(content) // 512 * 512 + 2048]


def zip_archive(random: Random, scale: int) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for i in range(scale // 2000 + 1):
            archive.writestr(zipfile.ZipInfo(f"{i}.txt"), text(random, min(scale, 2000)), 8)
    return buffer.getvalue()


def qoi(random: Random, scale: int) -> bytes:
    side = int((scale / 3) ** 0.5) + 1
    pixels = b"".join(b"\xfe" + random.randbytes(3) for _ in range(side * side))
    return b"qoif" + struct.pack(">IIBB", side, side, 3, 0) + pixels + bytes(7) + b"\1"


def through_file(maker: Maker, *command: str) -> Maker:
    """For a program that seeks in its output, whose path is its last argument."""
    def make(random: Random, scale: int) -> bytes:
        with tempfile.NamedTemporaryFile() as file:
            through(maker, *command, file.name)(random, scale)
            return open(file.name, "rb").read()
    return make


def through(maker: Maker, *command: str) -> Maker:
    return lambda random, scale: subprocess.run(
        command, input=maker(random, scale), check=True, capture_output=True).stdout


MAKERS: dict[str, Maker] = {
    "text": text, "xml": xml, "ppm": ppm, "tar": tar, "zip": zip_archive,
    "json": lambda random, scale: json.dumps(rows(random, scale)).encode(),
    "marshal": lambda random, scale: marshal.dumps(rows(random, scale)),
    "gz": lambda random, scale: gzip.compress(text(random, scale), mtime=0),
    "bz2": lambda random, scale: bz2.compress(text(random, scale)),
    "xz": lambda random, scale: lzma.compress(text(random, scale), preset=1),
    "lzma": lambda random, scale: lzma.compress(text(random, scale), lzma.FORMAT_ALONE, preset=1),
    "symbol": lambda random, scale: b"_ZNSt6vectorISt4pairIiS_IcSaIcEEESaIS3_EE9push_backERKS3_\n",
    "elf": through_file(lambda random, scale: b".globl f\nf: .byte 1\n", "as", "-o"),
    "zst": through(text, "zstd"),
    "ogg": through(text, "oggenc", "-Q", "-r", "-C1", "-R8000", "-s1", "-"),
    "qoi": qoi,
    "tiff": through_file(ppm, "pamtotiff", "-truecolor", "-output"),
    "jpeg": through(ppm, "cjpeg"),
    "png": through(ppm, "pnmtopng"),
    "gif": through(ppm, "pamtogif"),
    "bmp": through(ppm, "ppmtobmp"),
    "webp": through(through(ppm, "pnmtopng"), "cwebp", "-o", "-", "--", "-"),
}
