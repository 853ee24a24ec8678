"""make_containers.py zip|png|pdf|framed: puts standard input into such a file, among other entries.
make_containers.py open KIND FILE: checks the lengths, offsets and checksums, and prints that text.
"""
import io
import re
import struct
import sys
import zipfile
import zlib

OTHER = b"another entry, which is of no interest"


def make_zip(content):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in (("first", OTHER), ("wanted", content), ("last", OTHER * 2)):
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def open_zip(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        assert archive.read("first") == OTHER and archive.read("last") == OTHER * 2
        entry = archive.getinfo("wanted")
        assert struct.unpack_from("<III", data, entry.header_offset + 14) == (
            entry.CRC, entry.compress_size, entry.file_size)
        assert archive.getinfo("first").header_offset == 0
        return archive.read("wanted")


def make_png(content):
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0),
              b"zTXtComment\0\0" + zlib.compress(content),
              b"IDAT" + zlib.compress(b"\0\0"), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks)


def open_png(data):
    chunks, at = {}, 8
    while at < len(data):
        end = at + 8 + struct.unpack_from(">I", data, at)[0]
        assert struct.unpack_from(">I", data, end)[0] == zlib.crc32(data[at + 4:end])
        chunks[data[at + 4:at + 8]], at = data[at + 8:end], end + 4
    assert list(chunks) == [b"IHDR", b"zTXt", b"IDAT", b"IEND"]
    return zlib.decompress(chunks[b"zTXt"][9:])


def make_pdf(content):
    stream = zlib.compress(content)
    objects = [b"<< /Type /Catalog /Pages 3 0 R >>",
               b"<< /Length %d /Filter /FlateDecode >>\nstream\n%s\nendstream"
               % (len(stream), stream),
               b"<< /Type /Pages /Kids [] /Count 0 >>"]
    data, table = b"%PDF-1.4\n", b"xref\n0 4\n0000000000 65535 f \n"
    for number, text in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, text)
    trailer = b"trailer\n<< /Size 4 /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n" % len(data)
    return data + table + trailer


def open_pdf(data):
    table = data[int(data.split()[-2]):]
    assert table.startswith(b"xref\n")
    offsets = [int(offset) for offset in re.findall(rb"(\d{10}) 00000 n", table)]
    assert [data[offset:offset + 7] for offset in offsets] == [b"1 0 obj", b"2 0 obj", b"3 0 obj"]
    head = re.match(rb"2 0 obj\n<< /Length (\d+) .*\nstream\n", data[offsets[1]:])
    start = offsets[1] + head.end()
    end = start + int(head[1])
    assert data[end:].startswith(b"\nendstream")
    return zlib.decompress(data[start:end])


def make_framed(content):
    stream = zlib.compress(content)[2:-4]
    data = b"FRMD" + struct.pack(">II", len(content), len(stream)) + stream
    data += struct.pack(">I", zlib.crc32(content))
    return data + struct.pack(">I", zlib.crc32(data))


def open_framed(data):
    size, length = struct.unpack_from(">II", data, 4)
    content = zlib.decompress(data[12:12 + length], -15)
    assert (size, len(data)) == (len(content), length + 20)
    assert data[-8:] == struct.pack(">II", zlib.crc32(content), zlib.crc32(data[:-4]))
    return content


if __name__ == "__main__":
    if sys.argv[1] == "open":
        with open(sys.argv[3], "rb") as file:
            sys.stdout.buffer.write(globals()["open_" + sys.argv[2]](file.read()))
    else:
        sys.stdout.buffer.write(globals()["make_" + sys.argv[1]](sys.stdin.buffer.read()))
