#!/usr/bin/python3
"""growth.py [grow] [peers] [controls]: how soon super-linear cost is found, and never by mistake.

The peers link Debian's libraries, which give them no coverage. For their best, name folders of
instrumented static builds in AFL_LIBRARIES and LIBFUZZER_LIBRARIES.
"""
import json
import math
import os
import resource
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable

from common import (AFL_UNATTENDED, BUILD, FUZZBUDGET, HERE, ROOT, WORK, chosen, fresh, print_head,
                    print_row, run)

SECONDS = 30
RUNS = 5
CONTROL_SECONDS = 10
CONTROL_RUNS = 10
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
            Subject("jq", "json", ("jq", ".")), Subject("linear", "planted", (PLANTED, "linear"))]


def grow(subject: Subject, seed: int, *flags: object) -> dict[str, Any]:
    out = fresh(GROWTH / "grown")
    run([FUZZBUDGET, "grow", "-o", out, "--json", out / "result.json", "--random-seed", seed,
         *flags, HERE / "seeds" / subject.seeds, "--", *subject.command], statuses=(0, 1))
    result: dict[str, Any] = json.loads((out / "result.json").read_text())
    return result


def median_seconds(times: Iterable[float]) -> str:
    median = statistics.median(times)
    return f"{median:.1f} s" if median < math.inf else "none"


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_grow(subject: Subject) -> None:
    """md4c's time is found before its output, so that search goes on to its end."""
    flags = ["--duration", f"{SECONDS}s"] + ([] if subject.resource == "output" else ["--first"])
    found, cpu = [], []
    for seed in range(1, RUNS + 1):
        before = children_cpu_seconds()
        found += [defect for defect in grow(subject, seed, *flags)["defects"]
                  if defect["growth"].get("resource", "none")
                  == (subject.resource or defect["growth"].get("resource"))][:1]
        cpu.append(children_cpu_seconds() - before)
    missed = [math.inf] * (RUNS - len(found))
    powers = sorted(defect["growth"].get("exponent") or defect["growth"]["factor"]
                    for defect in found) or [math.nan]
    print_row(subject.name, f"{len(found)} of {RUNS}",
              median_seconds([one["growth"]["measuredTime"] / 1000 for one in found] + missed),
              median_seconds([one["firstTime"] / 1000 for one in found] + missed),
              median_seconds(cpu) if "--first" in flags else "–",
              f"{statistics.median(powers):.2f} ({powers[0]:.2f} to {powers[-1]:.2f})")


def build_harness(subject: Subject, fuzzer: str) -> Path | None:
    harness = GROWTH / f"{subject.name}-{fuzzer}"
    compiler = ("afl-clang-fast" if fuzzer == "AFL" else "clang") + "++" * (not subject.is_planted)
    libraries = os.environ.get(f"{fuzzer}_LIBRARIES")
    if subject.is_planted:
        sources: list[object] = ["-D_GNU_SOURCE", "-DDRIVER", ROOT / "tests/targets/growing.c"]
    elif subject.link is not None:
        sources = [f"-D{subject.name.upper()}", HERE / "growth_subjects.cc",
                   *([f"-L{libraries}"] if libraries else []), *subject.link]
    else:
        return None
    run([compiler, "-O2", "-g", "-fsanitize=fuzzer", "-o", harness, *sources])
    return harness


def fuzz_without_grow(subject: Subject, harness: Path | None, seed: int) -> float:
    out = fresh(GROWTH / f"campaign-{seed}")
    run([FUZZBUDGET, "fuzz", "--no-grow", "-i", HERE / "seeds" / subject.seeds, "-o", out,
         "--duration", f"{SECONDS}s", f"--afl-arg=-s{seed}", "--",
         *([harness] if harness else subject.command)],
        {**AFL_UNATTENDED, "AFL_NO_AFFINITY": "1", "KIND": subject.name}, (0, 1))
    return min((float(failure["firstTime"]) / 1000
                for failure in json.loads((out / "failures.json").read_text())), default=math.inf)


def run_libfuzzer(subject: Subject, harness: Path, seed: int) -> float:
    """Any stop counts for it: a timeout of a second, a crash, or its limit of memory."""
    out = fresh(GROWTH / f"libfuzzer-{seed}")
    started = time.monotonic()
    result = run([harness, "-timeout=1", "-rss_limit_mb=512", "-max_len=500000", "-len_control=0",
                  "-close_fd_mask=3", f"-max_total_time={SECONDS}", f"-seed={seed}",
                  f"-artifact_prefix={out}/", out, HERE / "seeds" / subject.seeds],
                 {"KIND": subject.name}, range(-64, 256))
    return time.monotonic() - started if result.returncode else math.inf


def measure_peers(subject: Subject) -> None:
    afl, libfuzzer = (build_harness(subject, fuzzer) for fuzzer in ("AFL", "LIBFUZZER"))
    seeds = range(1, RUNS + 1)
    with ThreadPoolExecutor(CORES) as pool:
        columns = [[pool.submit(fuzz_without_grow, subject, afl, seed) for seed in seeds],
                   [pool.submit(run_libfuzzer, subject, libfuzzer, seed)
                    for seed in seeds if libfuzzer]]
    times = [[job.result() for job in column] for column in columns]
    print_row(subject.name, *(f"{median_seconds(column)}; {sum(map(math.isfinite, column))} of "
                              f"{RUNS}" if column else "–" for column in times))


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
    parts = chosen(["grow", "peers", "controls"], ["afl-fuzz", "cmark", "markdown", "xmllint"])
    run(["make", "-s", "-C", ROOT, f"BUILD={BUILD}", "all", PLANTED, BUILD / "targets/md-html",
         BUILD / "targets/json-parse"])
    run(["cc", "-O2", "-o", fresh(GROWTH) / "yaml_load", ROOT / "scripts/demo/yaml_load.c",
         "-lyaml"])
    if "grow" in parts:
        print_head("", "Found", "Curve known", "Input confirmed", "CPU time", "Exponent or factor")
        for subject in SUBJECTS:
            measure_grow(subject)
    if "peers" in parts:
        print_head("", "fuzz --no-grow", "libFuzzer")
        for subject in SUBJECTS:
            if subject.resource != "output":
                measure_peers(subject)
    if "controls" in parts:
        print_head("With every core loaded", "Executions", "Findings")
        measure_controls()


if __name__ == "__main__":
    main()
