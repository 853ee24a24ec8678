#!/usr/bin/python3
"""tracing.py [NAME...]: what --trace costs, and where it agrees with the preload.

Timed variants take turns, and a figure is the median of each round's ratio or difference.
"""
import json
import shlex
import shutil
import statistics
from pathlib import Path
from typing import Callable, Sequence

from common import (FUZZBUDGET, ROOT, WORK, chosen, fresh, print_head, print_row, run, seconds,
                    take_turns)

DECODER = WORK / "go-decode"
BATCH = 200
FEW = 8
PARSE_SECONDS = 0.1


def make_image(folder: Path, scale: float) -> Path:
    rows = int(2000 * scale)
    run(["sh", "-c", f"pgmnoise -randomseed=1 1500 {rows} | cjpeg -quality 90 >{folder}/noise.jpg"])
    return folder / "noise.jpg"


def make_archive(folder: Path, scale: float) -> Path:
    run(["sh", "-c", f"seq {int(1400000 * scale)} | xz --format=lzma -1 >{folder}/numbers.lzma"])
    return folder / "numbers.lzma"


def make_input(folder: Path, words: list[str], make: Callable[[Path, float], Path]) -> Path:
    """Makes a file that takes this machine PARSE_SECONDS. Most of what tracing costs is paid once,
    so a ratio says little unless the parse has a stated length."""
    trial = make(folder, 1)
    took = statistics.median(seconds([*words, trial]) for _ in range(31))
    return make(folder, PARSE_SECONDS / took)


def print_ratio(title: str, commands: Sequence[Sequence[object]], count: int, rounds: int) -> None:
    times = take_turns(seconds, commands, rounds)
    low, median, high = statistics.quantiles(traced / alone for alone, traced in times)
    alone_ms = 1000 * statistics.median(alone for alone, _ in times) / count
    print_row(title, f"{alone_ms:.0f} ms", f"{median:.3f}×", f"{low:.3f} to {high:.3f}")


def parse() -> None:
    folder = fresh(WORK / "tracing")
    subjects = [("Go's JPEG decoder", [str(DECODER)], make_image),
                ("busybox's `unlzma -t`", ["busybox", "unlzma", "-t"], make_archive)]
    print_head("", "Alone", "With `--trace`", "Quartiles")
    for title, words, make in subjects:
        file = make_input(folder, words, make)
        inputs = fresh(folder / "inputs")
        for number in range(FEW):
            shutil.copy(file, inputs / str(number))
        loop = ["sh", "-c", f"for file in {inputs}/*; do {shlex.join(words)} $file; done"]
        replay = [str(FUZZBUDGET), "replay", "--trace", "-j1", str(inputs), "--", *words, "@@"]
        once = [*words, str(file)]
        print_ratio(f"{title}, each input of `replay -j1`", [loop, replay], FEW, 41)
        print_ratio(f"{title}, a whole `run`",
                    [once, [FUZZBUDGET, "run", "--trace", "--", *once]], 1, 201)


def print_added(title: str, commands: Sequence[Sequence[object]], count: int, rounds: int) -> None:
    times = take_turns(seconds, commands, rounds)
    base_ms = 1000 * statistics.median(base for base, _ in times) / count
    added_ms = 1000 * statistics.median(traced - base for base, traced in times) / count
    print_row(title, f"{base_ms:.2f} ms", f"{added_ms:+.2f} ms")


def startup() -> None:
    folder = fresh(WORK / "tracing")
    for number in range(BATCH):
        (folder / str(number)).write_text(str(number))
    trace: list[object] = [FUZZBUDGET, "run", "--trace", "--"]
    loop = ["sh", "-c", f"for file in {folder}/*; do busybox cat <$file; done >/dev/null"]
    print_head("", "Baseline", "With `--trace`")
    print_added("`run` of `busybox true`, against that alone",
                [["busybox", "true"], [*trace, "busybox", "true"]], 1, 501)
    print_added("`run` of `/bin/true`, against `run` with the preload",
                [[FUZZBUDGET, "run", "--", "/bin/true"], [*trace, "/bin/true"]], 1, 501)
    print_added("Each input of `replay -j1` through `busybox cat`, against a shell loop",
                [loop, [FUZZBUDGET, "replay", "--trace", "-j1", folder, "--", "busybox", "cat"]],
                BATCH, 21)


def judge(file: Path, command: list[str], flags: list[str]) -> str:
    report = WORK / "tracing.json"
    run([FUZZBUDGET, "replay", *flags, "--json", report, file, "--", *command], statuses=(0, 1))
    result = json.loads(report.read_text())["inputs"][0]
    return f"{result['verdict']}, {result['bytes'] / 2**20:,.1f} MiB"


def cases() -> None:
    folder = fresh(WORK / "cases")
    run(["/usr/bin/python3", ROOT / "tests/cases/make_inputs.py", folder])
    modes: list[list[str]] = [[], ["--trace"]]
    print_head("", "Bad file, preload", "`--trace`", "Twin, preload", "`--trace`")
    for line in (ROOT / "tests/cases/cases.tsv").read_text().splitlines()[1:]:
        name, _, command = line.split("\t")[:3]
        files = [next(folder.glob(f"{name}.{twin}.*")) for twin in ("bad", "ok")]
        print_row(name, *(judge(file, shlex.split(command), flags)
                          for file in files for flags in modes))


def main() -> None:
    benchmarks = {"parse": parse, "startup": startup, "cases": cases}
    names = chosen(benchmarks, ("go", "busybox", "cjpeg", "pgmnoise"))
    run(["go", "build", "-o", DECODER, ROOT / "tests/targets/decode.go"], {"CGO_ENABLED": "0"})
    for name in names:
        benchmarks[name]()


if __name__ == "__main__":
    main()
