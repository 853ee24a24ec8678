#!/usr/bin/python3
"""miller.py [PARSER...]: Miller's study of UNIX utilities, with a budget as the oracle.

Each of Debian's parsers gets purely random files, as in "An Empirical Study of the Reliability of
UNIX Utilities" (Miller, Fredriksen and So, 1990), and then `fuzzbudget fuzz` from one valid file.
The commands only read their input, and run in a scratch folder.
"""
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

from common import FUZZBUDGET, WORK, chosen, fresh, print_head, print_row, run
from samples import MAKERS

RANDOM_FILES = 200
DURATION = "15s"
STUDY = WORK / "miller"
PARSERS = {
    "xz": ("xz -t", "xz"), "lzma": ("xz -t --format=lzma", "lzma"), "gzip": ("gzip -t", "gz"),
    "bzip2": ("bzip2 -t", "bz2"), "zstd": ("zstd -t", "zst"), "tar": ("tar -t", "tar"),
    "unzip": ("unzip -t @@", "zip"), "djpeg": ("djpeg", "jpeg"), "dwebp": ("dwebp @@", "webp"),
    "giftool": ("giftool", "gif"), "pngtopnm": ("pngtopnm", "png"), "bmptopnm": ("bmptopnm", "bmp"),
    "pnmtopng": ("pnmtopng", "ppm"), "tiffinfo": ("tiffinfo -D @@", "tiff"),
    "oggdec": ("oggdec -Q -o - @@", "ogg"), "jq": ("jq .", "json"),
    "xmllint": ("xmllint --noout --nonet -", "xml"), "c++filt": ("c++filt", "symbol"),
    "file": ("file -", "png"), "readelf": ("readelf -a @@", "elf"),
}


def counts(folder: Path) -> str:
    types = [failure["failure"]["type"]
             for failure in json.loads((folder / "failures.json").read_text())]
    over, hung = sum(name.endswith("-budget-exceeded") for name in types), types.count("hang")
    return f"{len(types) - over - hung} / {hung} / {over}"


def study(name: str) -> list[str]:
    command, kind = PARSERS[name]
    folder = fresh(STUDY / name)
    (folder / "seed").write_bytes(MAKERS[kind](Random(1), 200))
    for arguments in (["triage", "-j1", "-o", "random", str(STUDY / "random-files")],
                      ["fuzz", "-o", "fuzzed", "-i", "seed", "--duration", DURATION]):
        run(["env", "-C", folder, FUZZBUDGET, *arguments, "--", *command.split()],
            {"AFL_NO_AFFINITY": "1"}, (0, 1))
    return [f"`{command}`", counts(folder / "random"), counts(folder / "fuzzed")]


def main() -> None:
    names = chosen(PARSERS, ["afl-fuzz", *(command.split()[0] for command, _ in PARSERS.values())])
    random, files = Random(1), fresh(STUDY / "random-files")
    for i in range(RANDOM_FILES):
        size = int(10 ** random.uniform(1, 5))
        printable = bytes(random.choices(b"\n" + bytes(range(32, 127)), k=size))
        (files / str(i)).write_bytes(printable if i % 2 else random.randbytes(size))
    print("Distinct failures: crashed / hung / over budget\n")
    print_head("Parser", "Random input", "Fuzzed")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for row in pool.map(study, names):
            print_row(*row)


if __name__ == "__main__":
    main()
