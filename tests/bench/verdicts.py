#!/usr/bin/python3
"""verdicts.py [pairs] [steady]: whether `grow --check` is right, how long it takes, and whether
load changes what it says."""
import json
import os
import statistics
import subprocess
import time
from collections import Counter
from dataclasses import dataclass

from common import FUZZBUDGET, HERE, ROOT, WORK, chosen, fresh, print_head, print_row, run

FOLDER = WORK / "verdicts"
SOURCES = HERE / "verdicts"
WORDS = '("w" i " ") x n'
STEADY_RUNS = 10


@dataclass(frozen=True)
class Pair:
    language: str
    name: str
    command: tuple[object, ...]
    grows: bool
    pattern: str = WORDS


def kinds(language: str, command: tuple[object, ...], growing: str, linear: str) -> list[Pair]:
    return [Pair(language, kind, (*command, kind, "@@"), kind in growing.split())
            for kind in f"{growing} {linear}".split()]


YAML = (FOLDER / "yaml_load", "@@")
XMLLINT = ("xmllint", "--noout", "--nonet", "@@")
PAIRS = [
    *kinds("C", (FOLDER / "c",), "scan late strcat", "capped qsort tsearch"),
    Pair("C", "libyaml, brackets", YAML, True, '"[" x n'),
    Pair("C", "libyaml, a list", YAML, False, r'"- a\n" x n'),
    Pair("C", "xmllint, attributes", XMLLINT, True, '''"<a" (" b" i "=''") x n "/>"'''),
    Pair("C", "xmllint, elements", XMLLINT, False, '"<a>" "<b>text</b>" x n "</a>"'),
    *kinds("C++", (FOLDER / "c++",), "find insert prepend", "set unordered_set sort"),
    *kinds("Rust", (FOLDER / "rust",), "contains nth remove", "HashSet BTreeSet sort"),
    *kinds("Go", (FOLDER / "go",), "scan concatenate Index", "map garbage sort"),
    *kinds("Python", ("/usr/bin/python3", SOURCES / "kinds.py"), "in insert regex",
           "dict json sorted"),
]


def build() -> None:
    fresh(FOLDER)
    run(["make", "-s", "-C", ROOT])
    run(["cc", "-O2", "-o", FOLDER / "yaml_load", ROOT / "scripts/demo/yaml_load.c", "-lyaml"])
    run(["cc", "-O2", "-g", "-o", FOLDER / "c", SOURCES / "kinds.c"])
    run(["clang++", "-O2", "-g", "-o", FOLDER / "c++", SOURCES / "kinds.cc"])
    run(["rustc", "-O", "-g", "-o", FOLDER / "rust", SOURCES / "kinds.rs"])
    run(["go", "build", "-o", FOLDER / "go", SOURCES / "kinds.go"], {"CGO_ENABLED": "0"})


def check(pair: Pair) -> tuple[int, str, float]:
    """Returns the exit status, the orders of growth, and the seconds that it took."""
    (FOLDER / "a.pattern").write_text(f"fuzzbudget pattern 1\n{pair.pattern}\n")
    flags = ["--trace"] if pair.language == "Go" else []
    started = time.perf_counter()
    status = run([FUZZBUDGET, "grow", "--check", *flags, "--json", FOLDER / "out.json",
                  FOLDER / "a.pattern", "--", *pair.command], statuses=(0, 1, 125)).returncode
    seconds = time.perf_counter() - started
    defects = json.loads((FOLDER / "out.json").read_text())["defects"]
    return status, ", ".join(sorted(defect["order"] for defect in defects)), seconds


def measure_pairs() -> None:
    print_head("", "Grows", "Exit status", "Orders", "Time")
    results = []
    for pair in PAIRS:
        status, orders, seconds = check(pair)
        print_row(f"{pair.language}: {pair.name}", pair.grows, status, orders, f"{seconds:.1f} s")
        results.append((pair.language, status == pair.grows, seconds))
    print_head("", "Right verdicts", "Median time", "Longest")
    for language in dict.fromkeys(pair.language for pair in PAIRS):
        own = [result for result in results if result[0] == language]
        times = [seconds for _, _, seconds in own]
        print_row(language, f"{sum(is_right for _, is_right, _ in own)} of {len(own)}",
                  f"{statistics.median(times):.1f} s", f"{max(times):.1f} s")


def measure_steadiness() -> None:
    """Half of the runs have every core loaded."""
    print_head("", "Exit status and orders")
    for pair in PAIRS:
        if pair.name not in ("libyaml, brackets", "capped"):
            continue
        results = [check(pair)[:2] for _ in range(STEADY_RUNS)]
        load = [subprocess.Popen(["sha256sum", "/dev/zero"]) for _ in os.sched_getaffinity(0)]
        try:
            results += [check(pair)[:2] for _ in range(STEADY_RUNS)]
        finally:
            for process in load:
                process.kill()
                process.wait()
        print_row(pair.name, "; ".join(f"{status} {orders}: {times} of {len(results)}"
                                       for (status, orders), times in Counter(results).items()))


def main() -> None:
    parts = chosen(["pairs", "steady"], ["valgrind", "clang++", "rustc", "go", "xmllint"])
    build()
    if "pairs" in parts:
        measure_pairs()
    if "steady" in parts:
        measure_steadiness()


if __name__ == "__main__":
    main()
