#!/usr/bin/python3
"""commands.py [NAME...]: what the C API and the commands cost, and how well calibrate does."""
import json
import statistics
import time
from pathlib import Path
from random import Random
from typing import Sequence

from common import BUILD, FUZZBUDGET, HERE, ROOT, WORK, chosen, fresh, print_head, print_row, run
from samples import MAKERS

SHELL_LOOP = 'for file in "$0"/*; do "$@" "$file"; done >/dev/null 2>&1; true'
PARSERS = {"xz": ["xz", "-t"], "json": ["jq", "length"], "xml": ["xmllint", "--noout"],
           "jpeg": ["djpeg"], "png": ["pngtopnm"], "zip": ["jar", "tf"]}


def seconds(command: Sequence[object]) -> float:
    start = time.monotonic()
    run(command, statuses=(0, 1))
    return time.monotonic() - start


def against(command: Sequence[object], baseline: Sequence[object], rounds: int) -> str:
    pairs = [(seconds(command), seconds(baseline)) for _ in range(rounds)]
    ratio = statistics.median(ours / theirs for ours, theirs in pairs)
    return f"{ratio:.2f}× ({statistics.median(theirs for _, theirs in pairs):.1f} s)"


def peak_mib(command: Sequence[object]) -> str:
    result = run(["/usr/bin/time", "-f", "%M", *command], statuses=(0, 1))
    return f"{int(result.stderr.split()[-1]) / 1024:.0f} MiB"


def corpus(name: str, kind: str, scales: Sequence[int], random: Random) -> Path:
    folder = fresh(WORK / name)
    for i, scale in enumerate(scales):
        (folder / str(i)).write_bytes(MAKERS[kind](random, scale))
    return folder


def api() -> None:
    run(["cc", "-O2", "-o", WORK / "api", HERE / "api_loop.c", f"-I{ROOT}/include", f"-L{BUILD}",
         f"-Wl,-rpath,{BUILD}", "-lfuzzbudget"])
    rounds = [[float(word) for word in run([WORK / "api"]).stdout.split()] for _ in range(11)]
    clocks, measure, require = (statistics.median(column) for column in zip(*rounds))
    print_row("`fuzzbudget_measure`, against two clock readings",
              f"{measure:.0f} ns, {measure / clocks:.2f}×")
    print_row("`fuzzbudget_require` with a time limit, against the same",
              f"{require:.0f} ns, {require / clocks:.0f}×")


def replay() -> None:
    folder = corpus("inputs", "xz", [300] * 2000, Random(1))
    print_row("`replay -j1` of 2,000 files through `xz -t`, against a shell loop",
              against([FUZZBUDGET, "replay", "-j1", folder, "--", "xz", "-t", "@@"],
                      ["bash", "-c", SHELL_LOOP, folder, "xz", "-t"], 7))


def memory() -> None:
    folder = corpus("inputs", "text", [10] * 100000, Random(1))
    print_row("`replay --json` of 100,000 inputs, peak memory",
              peak_mib([FUZZBUDGET, "replay", "--json", WORK / "out.json", folder, "--", "true"]))
    print_row("`replay --twice` of a target that prints 2 GB, peak memory",
              peak_mib([FUZZBUDGET, "replay", "--twice", "--time", "1m", folder / "0", "--",
                        "head", "-c", "2000000000", "/dev/zero"]))


def calibrate() -> None:
    print()
    print_head("Parser", "Bytes", "Time", "Alarms in 30", "Tighter than the default: bytes, time")
    for kind, parser in PARSERS.items():
        random = Random(1)
        seen, unseen = (corpus(name, kind, [int(10 ** random.uniform(2, 6)) for _ in range(30)],
                               random) for name in ("seen", "unseen"))
        run([FUZZBUDGET, "calibrate", "-o", WORK / "budget", seen, "--", *parser, "@@"])
        result = json.loads(run([FUZZBUDGET, "replay", "--budget", WORK / "budget", "--json", "-",
                                 unseen, "--", *parser, "@@"], statuses=(0, 1)).stdout)
        given = [line.split("=")[1] for line in (WORK / "budget").read_text().splitlines()[1:]]
        tighter = [statistics.median((floor + rate * row["size"]) / row[key]
                                     for row in result["inputs"])
                   for key, floor, rate in (("bytes_allowed", 2 ** 28, 1024),
                                            ("time_allowed_ns", 5e8, 1e9 / 2 ** 20))]
        print_row(f"`{' '.join(parser)}`", " + ".join(given[:2]), " + ".join(given[2:]),
                  result["summary"]["findings"], ", ".join(f"{t:.3g}×" for t in tighter))


BENCHMARKS = {"api": api, "replay": replay, "memory": memory, "calibrate": calibrate}

if __name__ == "__main__":
    names = chosen(BENCHMARKS, ["/usr/bin/time", "cjpeg", *(p[0] for p in PARSERS.values())])
    print_head("", "Result")
    for name in names:
        BENCHMARKS[name]()
