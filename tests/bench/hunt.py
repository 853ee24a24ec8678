#!/usr/bin/python3
"""hunt.py [SUBJECT...]: how soon each way of fuzzing finds blow-ups, at one limit of 256 MiB.

Every campaign is judged by the same triage, and compared by `fuzzbudget report`. Other tools get
credit for what they saved as a crash or a hang, not for what merely lies in their queue.
"""
import csv
import json
import math
import os
import statistics
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

from common import AFL_UNATTENDED, FUZZBUDGET, HERE, WORK, chosen, fresh, print_head, print_row, run
from samples import MAKERS

SECONDS = 10
CAMPAIGNS = 7
HUNT = WORK / "hunt"
SEEDS: dict[str, list[str]] = {"stb_image": ["png", "bmp", "gif", "jpeg", "ppm"],
                               "stb_vorbis": ["ogg"], "qoi": ["qoi"], "volume": [], "planes": []}
GRID = b"GRID\0\0\0\0" + struct.pack("<12H", *[20] * 12)
AFL_ALONE: dict[str, dict[str, str]] = {
    "AFL++": {},
    "libdislocator": {"AFL_PRELOAD": "/usr/lib/afl/libdislocator.so", "AFL_LD_LIMIT_MB": "256",
                      "AFL_LD_HARD_FAIL": "1"},
}
# Each has the build that it runs. libFuzzer's -malloc_limit_mb needs a sanitizer's allocator, and
# LeakSanitizer's is the cheapest, as it adds no checks to the code.
LIBFUZZER_ALONE = {"libFuzzer, ASan": "asan", "libFuzzer, LSan": "lsan"}
OURS: dict[str, tuple[str, list[str]]] = {
    "fuzz --no-hints": ("afl", ["--no-hints"]),
    "fuzz --no-hints --feedback": ("afl", ["--no-hints", "--feedback"]),
    "fuzz": ("afl", []),
    "fuzz on libFuzzer": ("libfuzzer", []),
}
FUZZERS = [*AFL_ALONE, *LIBFUZZER_ALONE, *OURS]


def prepare(subject: str) -> None:
    seeds = fresh(HUNT / subject / "seeds")
    for kind in SEEDS[subject]:
        (seeds / kind).write_bytes(MAKERS[kind](Random(1), 48))
    if not SEEDS[subject]:
        (seeds / "grid").write_bytes(GRID)
    for name, compiler, sanitizers in (("afl", "afl-clang-fast", "fuzzer"),
                                       ("libfuzzer", "clang", "fuzzer"),
                                       ("asan", "clang", "fuzzer,address"),
                                       ("lsan", "clang", "fuzzer,leak")):
        run([compiler, f"-fsanitize={sanitizers}", "-O2", "-g", f"-D{subject.upper()}", "-o",
             HUNT / subject / name, HERE / "subjects.c", "-lm"])
    fresh(HUNT / "campaigns" / subject)


def run_libfuzzer(subject: str, build: str, instance: Path, seed: int) -> None:
    """It stops at each finding, and is started again at once. Its files get AFL++'s names."""
    queue, crashes = fresh(instance / "queue"), fresh(instance / "crashes")
    start = time.time()
    seeds = Random(seed)
    while (left := start + SECONDS - time.time()) > 0.01:
        run(["timeout", "--foreground", "-s", "KILL", f"{left:.3f}", HUNT / subject / build,
             "-malloc_limit_mb=256", "-timeout=1", "-detect_leaks=0",
             f"-seed={seeds.randrange(1, 1 << 31)}", f"-artifact_prefix={crashes}/", queue,
             HUNT / subject / "seeds"],
            {"ASAN_OPTIONS": "symbolize=0", "LSAN_OPTIONS": "symbolize=0"}, range(-64, 256))
    for path in [*queue.iterdir(), *crashes.iterdir()]:
        found_ms = int((path.stat().st_mtime - start) * 1000)
        if found_ms > SECONDS * 1000:
            path.unlink()
        else:
            path.rename(path.with_name(f"id:{path.name},time:{found_ms}"))
    for path in (HUNT / subject / "seeds").iterdir():
        (queue / path.name).write_bytes(path.read_bytes())
    (instance / "fuzzer_stats").write_text(f"run_time : {SECONDS}\n")


def campaign(subject: str, fuzzer: str, seed: int) -> Path:
    out = HUNT / "campaigns" / subject / f"{fuzzer}-{seed}"
    names = ["-o", out, "--subject", subject, "--label", fuzzer, "-j1"]
    seeds, target = HUNT / subject / "seeds", ["--", HUNT / subject / "afl"]
    environment = {**AFL_UNATTENDED, "AFL_NO_AFFINITY": "1"}
    if fuzzer in OURS:
        build, flags = OURS[fuzzer]
        seeding = [f"--afl-arg=-s{seed}"] if build == "afl" else []
        run([FUZZBUDGET, "fuzz", "-i", seeds, "--duration", f"{SECONDS}s", *seeding, "--no-grow",
             *names, *flags, "--", HUNT / subject / build], environment, (0, 1))
        return out
    saved = fresh(out / "campaign")
    if fuzzer in AFL_ALONE:
        run(["afl-fuzz", "-i", seeds, "-o", saved, "-V", SECONDS, "-s", seed, *target],
            {**environment, **AFL_ALONE[fuzzer]})
    else:
        run_libfuzzer(subject, LIBFUZZER_ALONE[fuzzer], saved / "default", seed)
    while True:
        run([FUZZBUDGET, "triage", *names, saved, *target], statuses=(0, 1))
        with open(out / "inputs.csv") as rows:
            unnoticed = [row["path"] for row in csv.DictReader(rows)
                         if row["failure"] and "/queue/" in row["path"]]
        for path in unnoticed:
            os.unlink(path)
        if not unnoticed:
            return out


def cell(folders: list[Path]) -> str:
    found = [[failure["firstTime"] for failure in json.loads((out / "failures.json").read_text())
              if failure["failure"]["type"].endswith("-budget-exceeded")] for out in folders]
    firsts = sorted(min(times, default=math.inf) / 1000 for times in found)
    if firsts[0] == math.inf:
        return "none"
    least, median, most = (f"{first:.2f}" if first < math.inf else "none"
                           for first in (firsts[0], statistics.median(firsts), firsts[-1]))
    return f"{median} ({least} to {most}); {statistics.median(map(len, found))}"


def main() -> None:
    subjects = chosen(SEEDS, ["afl-fuzz", "clang", "oggenc", "cjpeg", "pnmtopng"])
    print("Seconds to the first blow-up, as median (range); then the median count of defects\n")
    columns = []
    for subject in subjects:
        prepare(subject)
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            jobs = [[pool.submit(campaign, subject, fuzzer, seed) for fuzzer in FUZZERS]
                    for seed in range(1, CAMPAIGNS + 1)]
        columns.append([cell([job.result() for job in runs]) for runs in zip(*jobs)])
    print_head("", *subjects)
    for row in zip(FUZZERS, *columns):
        print_row(*row)
    run([FUZZBUDGET, "report", HUNT / "campaigns", HUNT / "report.html"])
    print(f"\nThe tests are in {HUNT}/report.html")


if __name__ == "__main__":
    main()
