#!/usr/bin/env python3
"""make_inputs.py OUTDIR: write NAME.bad.EXT and NAME.ok.EXT for every case.

Each file is built here from its format's specification. A case is a function of
one parameter (a declared size, a count or a depth); the two twins differ only in
that parameter. Commands and measurements are in cases.tsv.
"""
import io
import lzma
import sys
import tarfile
import zlib
from pathlib import Path
from struct import pack

TEXT = b"hello, parser\n"
CASES = []


def case(ext, ok, bad):
    def register(build):
        CASES.append((build, ext, ok, bad))
        return build
    return register


# ---- shared builders

def lsb_bits(*fields):
    """Pack (value, width) pairs, least significant bit first."""
    value = used = 0
    for field, width in fields:
        value |= field << used
        used += width
    return value.to_bytes((used + 7) // 8, "little")


def xz_stream(data, dict_code):
    """An .xz whose LZMA2 dictionary byte is dict_code (22: 8 MiB, 36: 1 GiB)."""
    out = bytearray(lzma.compress(data, preset=0))
    out[16] = dict_code
    out[20:24] = pack("<I", zlib.crc32(out[12:20]))
    return bytes(out)


def pdf_stream(data, keys=b""):
    return b"<<%s/Length %d>>stream\n%s\nendstream" % (keys, len(data), data)


def pdf(contents, side=200, resources=b"", extra=()):
    """A one-page PDF; the extra objects are numbered from 5."""
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count 1/Kids[3 0 R]>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 %d %d]/Resources<<%s>>/Contents 4 0 R>>"
        % (side, side, resources),
        contents,
        *extra,
    ]
    body, xref = b"%PDF-1.4\n", b"0000000000 65535 f \n"
    for number, obj in enumerate(objects, 1):
        xref += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, obj)
    size = len(objects) + 1
    return body + b"xref\n0 %d\n%strailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % (
        size, xref, size, len(body))


# ---- the cases

@case("xz", ok=22, bad=36)
def xz_dict(dict_code):
    return xz_stream(TEXT, dict_code)


@case("webp", ok=16, bad=8000)
def webp_dims(side):
    """Lossless, with five one-symbol prefix codes: a pixel costs zero bits."""
    header = lsb_bits((side - 1, 14), (side - 1, 14), (0, 7), *[(1, 4)] * 5)
    data = b"\x2f" + header.ljust(11, b"\0")
    return b"RIFF" + pack("<I", len(data) + 12) + b"WEBPVP8L" + pack("<I", len(data)) + data


@case("jpg", ok=8, bad=16000)
def jpeg_dims(side):
    """Progressive, so the decoder buffers every coefficient."""
    def segment(marker, body):
        return pack(">BBH", 0xFF, marker, len(body) + 2) + body
    return (b"\xff\xd8" + segment(0xDB, b"\0" + b"\1" * 64)
            + segment(0xC2, pack(">BHH4B", 8, side, side, 1, 1, 0x11, 0))
            + segment(0xC4, b"\0\1" + bytes(16)) + segment(0xDA, b"\1\1\0\0\0\0") + b"\x7f\xff\xd9")


@case("gif", ok=1, bad=30000)
def gif_dims(side):
    screen = b"GIF89a" + pack("<HHBBB", side, side, 0x80, 0, 0) + b"\0\0\0\xff\xff\xff"
    return screen + b"," + pack("<4HB", 0, 0, side, side, 0) + b"\x02\x02\x44\x01\0;"


@case("png", ok=16, bad=16000)
def png_dims(side):
    def chunk(body):
        return pack(">I", len(body) - 4) + body + pack(">I", zlib.crc32(body))
    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + pack(">II5B", side, side, 8, 2, 0, 0, 0))
            + chunk(b"IDAT" + zlib.compress(bytes(16 * 49))) + chunk(b"IEND"))


@case("marshal", ok=1, bad=2**31 - 1)
def marshal_list(count):
    return b"[" + pack("<i", count) + b"N"


@case("pdf", ok=4, bad=50_000_000)
def pdf_predictor(columns):
    keys = b"/Filter/FlateDecode/DecodeParms<</Predictor 12/Columns %d>>" % columns
    return pdf(pdf_stream(zlib.compress(b"\0q Q\n"), keys))


@case("sym", ok=2, bad=23)
def demangle_backrefs(depth):
    """Itanium C++ name: each parameter is P<previous, previous>."""
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    return ("_Z1f1PIiiE" + "".join(f"S_IS{d}_S{d}_E" for d in digits[:depth]) + "\n").encode()


@case("xml", ok=1, bad=920)
def xml_entity_nodes(references):
    """An entity of 1000 elements, referenced many times (under expat's 8 MiB threshold)."""
    return b'<!DOCTYPE r [<!ENTITY e "%s">]><r>%s</r>' % (b"<a b=''/>" * 1000, b"&e;" * references)


@case("pdf", ok=1, bad=6)
def pdf_nested_forms(depth):
    """Each form XObject draws the next one ten times."""
    form = b"/Subtype/Form/BBox[0 0 9 9]"
    forms = [pdf_stream(b"/X Do " * 10, form + b"/Resources<</XObject<</X %d 0 R>>>>" % (6 + i))
             for i in range(depth)]
    return pdf(pdf_stream(b"/X Do"), resources=b"/XObject<</X 5 0 R>>",
               extra=forms + [pdf_stream(b"q Q", form)])


@case("xml", ok=1, bad=9000)
def xml_default_attrs(elements):
    """1000 defaulted attributes apply to each element."""
    attributes = b"".join(b' a%d CDATA ""' % i for i in range(1000))
    return b"<!DOCTYPE r [<!ATTLIST e%s>]><r>%s</r>" % (attributes, b"<e/>" * elements)


@case("tar.xz", ok=22, bad=36)
def tar_child_xz(dict_code):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", format=tarfile.USTAR_FORMAT) as tar:
        tar.addfile(tarfile.TarInfo("empty"))
    return xz_stream(archive.getvalue(), dict_code)


@case("zst", ok=2, bad=15000)
def zstd_runs(count):
    """Each block is one byte, to be repeated 131,072 times."""
    headers = [(131072 << 3) + (1 << 1) + (i == count - 1) for i in range(count)]
    return bytes.fromhex("28b52ffd0038") + b"".join(h.to_bytes(3, "little") + b"z" for h in headers)


@case("md", ok=3, bad=9000)
def md_reference_output(uses):
    """Each use of a reference repeats its long address in the HTML."""
    return b"[x]: /%s\n\n%s" % (b"a" * 3 * uses, b"[x] " * uses)


@case("json", ok=20, bad=32000)
def json_depth(levels):
    return b"[" * levels + b"]" * levels


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    outdir = Path(sys.argv[1])
    outdir.mkdir(parents=True, exist_ok=True)
    for build, ext, ok, bad in CASES:
        for twin, parameter in (("ok", ok), ("bad", bad)):
            data = build(parameter)
            assert len(data) <= 64 * 1024, build.__name__
            (outdir / f"{build.__name__}.{twin}.{ext}").write_bytes(data)


if __name__ == "__main__":
    main()
