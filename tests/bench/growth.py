#!/usr/bin/python3
"""growth.py [grow] [rival] [controls]: how soon super-linear cost is found, and never by mistake.

The rival links Debian's libraries, which give it no coverage. For its best, name a folder of
instrumented static builds in LIBFUZZER_LIBRARIES.
"""
import json
import math
import os
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable

from common import BUILD, FUZZBUDGET, HERE, ROOT, WORK, chosen, fresh, print_head, print_row, run

SECONDS = 30
RUNS = 5
RIVAL_SECONDS = 20
RIVAL_RUNS = 3
CONTROL_SECONDS = 10
CONTROL_RUNS = 5
CORES = len(os.sched_getaffinity(0))
GROWTH = WORK / "growth"
PLANTED = BUILD / "targets/growing"
MD4C = (BUILD / "targets/md-html", "@@")


@dataclass(frozen=True)
class Subject:
    name: str
    seeds: str
    command: tuple[object, ...]
    link: tuple[str, ...] | None = None  # for a harness of growth_subjects.cc
    resource: str | None = None  # the one that is looked for, if not just any

    @property
    def is_planted(self) -> bool:
        return self.command[0] == PLANTED


SUBJECTS = [
    Subject("libyaml", "yaml", (GROWTH / "yaml_load", "@@"), ("-lyaml",)),
    Subject("md4c", "markdown", MD4C, ("-lmd4c-html", "-lmd4c")),
    Subject("discount", "markdown", ("markdown",), ("-lmarkdown",)),
    Subject("cmark", "markdown", ("cmark",), ("-lcmark",)),
    Subject("xmllint", "xml", ("xmllint", "--noout", "--nonet", "-"),
            ("-I/usr/include/libxml2", "-lxml2")),
    Subject("Python's markdown", "markdown", ("/usr/bin/python3", "-m", "markdown")),
    Subject("rapidjson", "json", (BUILD / "targets/json-parse", "@@"), (), "stack"),
    Subject("md4c's output", "markdown", MD4C, None, "output"),
    *(Subject(kind, "records" if kind == "records" else "planted", (PLANTED, kind))
      for kind in ("pumps", "counter", "records", "exponential")),
]
CONTROLS = [Subject("gzip", "text", ("gzip", "-c")), Subject("sort", "text", ("sort",)),
            Subject("jq", "json", ("jq", ".")), Subject("linear", "planted", (PLANTED, "linear")),
            Subject("gunzip", "gzip", ("gzip", "-dc"))]


def grow(subject: Subject, seed: int, *flags: object) -> dict[str, Any]:
    out = fresh(GROWTH / "grown")
    run([FUZZBUDGET, "grow", "-o", out, "--json", out / "result.json", "--random-seed", seed,
         *flags, HERE / "seeds" / subject.seeds, "--", *subject.command], statuses=(0, 1))
    result: dict[str, Any] = json.loads((out / "result.json").read_text())
    return result


def median_seconds(times: Iterable[float]) -> str:
    median = statistics.median(times)
    return f"{median:.1f} s" if median < math.inf else "none"


def measure_grow(subject: Subject) -> None:
    """md4c's time is found before its output, so that search goes on to its end."""
    flags = ["--duration", f"{SECONDS}s"] + ([] if subject.resource == "output" else ["--first"])
    found = []
    for seed in range(1, RUNS + 1):
        found += [defect for defect in grow(subject, seed, *flags)["defects"]
                  if defect["growth"].get("resource", "none")
                  == (subject.resource or defect["growth"].get("resource"))][:1]
    missed = [math.inf] * (RUNS - len(found))
    powers = sorted(defect["growth"].get("exponent") or defect["growth"]["factor"]
                    for defect in found) or [math.nan]
    print_row(subject.name, f"{len(found)} of {RUNS}",
              median_seconds([one["growth"]["measuredTime"] / 1000 for one in found] + missed),
              median_seconds([one["firstTime"] / 1000 for one in found] + missed),
              f"{statistics.median(powers):.2f} ({powers[0]:.2f} to {powers[-1]:.2f})")


def build_rival(subject: Subject) -> Path | None:
    libraries = os.environ.get("LIBFUZZER_LIBRARIES")
    if subject.is_planted:
        sources: list[object] = ["-D_GNU_SOURCE", "-DDRIVER", ROOT / "tests/targets/growing.c"]
    elif subject.link is not None:
        sources = [f"-D{subject.name.upper()}", HERE / "growth_subjects.cc",
                   *([f"-L{libraries}"] if libraries else []), *subject.link]
    else:
        return None
    harness = GROWTH / f"{subject.name}-rival"
    run(["clang", "-O2", "-D_GNU_SOURCE", "-c", "-o", GROWTH / "pumps.o", HERE / "pumps.c"])
    run(["clang" if subject.is_planted else "clang++", "-O2", "-g", "-fsanitize=fuzzer", "-o",
         harness, "-DLLVMFuzzerTestOneInput=subject", GROWTH / "pumps.o", *sources])
    return harness


def run_rival(subject: Subject, harness: Path, seed: int) -> float:
    """It has a process on each core, with one corpus: the seeds, whole and line by line. Any stop
    counts for it: a timeout of a second, a crash, or its limit of memory."""
    corpus = fresh(GROWTH / "corpus")
    texts = [path.read_bytes() for path in sorted((HERE / "seeds" / subject.seeds).iterdir())]
    for number, text in enumerate(texts + b"".join(texts).splitlines(keepends=True)):
        (corpus / str(number)).write_bytes(text + bytes([0, 1, 1, 1]))
    started = time.monotonic()
    processes = [subprocess.Popen([harness, "-timeout=1", "-rss_limit_mb=512", "-max_len=64",
                                   f"-max_total_time={RIVAL_SECONDS}", f"-seed={seed * 100 + core}",
                                   "-close_fd_mask=3", f"-artifact_prefix={GROWTH}/", corpus],
                                  env={**os.environ, "KIND": subject.name},
                                  stderr=subprocess.DEVNULL) for core in range(CORES)]
    while all(process.poll() is None for process in processes):
        time.sleep(0.01)
    seconds = time.monotonic() - started if any(one.poll() for one in processes) else math.inf
    for process in processes:
        process.kill()
        process.wait()
    return seconds


def measure_rival(subject: Subject) -> None:
    harness = build_rival(subject)
    if harness:
        times = [run_rival(subject, harness, seed) for seed in range(1, RIVAL_RUNS + 1)]
        print_row(subject.name, f"{sum(map(math.isfinite, times))} of {RIVAL_RUNS}",
                  median_seconds(times))


def measure_controls() -> None:
    load = [subprocess.Popen(["sha256sum", "/dev/zero"]) for _ in range(CORES)]
    try:
        for subject in CONTROLS:
            results = [grow(subject, seed, "--duration", f"{CONTROL_SECONDS}s")
                       for seed in range(1, CONTROL_RUNS + 1)]
            print_row(subject.name, sum(result["executions"] for result in results),
                      sum(len(result["defects"]) for result in results))
    finally:
        for process in load:
            process.kill()
            process.wait()


def main() -> None:
    parts = chosen(["grow", "rival", "controls"], ["clang", "cmark", "markdown", "xmllint"])
    run(["make", "-s", "-C", ROOT, f"BUILD={BUILD}", "all", PLANTED, BUILD / "targets/md-html",
         BUILD / "targets/json-parse"])
    run(["cc", "-O2", "-o", fresh(GROWTH) / "yaml_load", ROOT / "scripts/demo/yaml_load.c",
         "-lyaml"])
    if "grow" in parts:
        print_head("", "Found", "Curve known", "Reported", "Exponent or factor")
        for subject in SUBJECTS:
            measure_grow(subject)
    if "rival" in parts:
        print_head("The rival", "Found", "Stopped after")
        for subject in SUBJECTS:
            measure_rival(subject)
    if "controls" in parts:
        print_head("With every core loaded", "Executions", "Findings")
        measure_controls()


if __name__ == "__main__":
    main()
