#!/usr/bin/python3
"""libfuzzer.py [NAME...]: libFuzzer's executions a second with the library, against without.

Both sides have one seed, and so run the same inputs. They take turns in short rounds on one core,
so that both meet the same noise. The figure is the median of each round's ratio, with its
quartiles.
"""
import functools
import os
import statistics
from pathlib import Path
from typing import NamedTuple

from common import BUILD, HERE, WORK, chosen, print_head, print_row, run, seconds, take_turns

ROUNDS = 101


class Subject(NamedTuple):
    title: str
    flags: list[str]
    seeds: str
    runs: int


SUBJECTS = {
    "empty": Subject("An empty harness", [], "json", 300000),
    "json": Subject("rapidjson", ["-DJSON"], "json", 40000),
    "json-asan": Subject("rapidjson, with ASan", ["-DJSON", "-fsanitize=address"], "json", 10000),
    "yaml": Subject("Debian's libyaml", ["-DYAML", "-lyaml"], "yaml", 100000),
}


def time_harness(harness: Path, subject: Subject, preload: str) -> float:
    # Without a corpus folder it writes no file, so the disk has no part in the figure.
    seeds = ",".join(map(str, sorted((HERE / "seeds" / subject.seeds).iterdir())))
    command = [harness, "-seed=1", f"-runs={subject.runs}", "-reload=0", "-use_cmp=0",
               f"-seed_inputs={seeds}"]
    return seconds(["setarch", "-R", *command], {"LD_PRELOAD": preload})


def main() -> None:
    names = chosen(SUBJECTS, ("clang++",))
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print_head("", "Executions a second", "With fuzzbudget", "Quartiles")
    for name in names:
        subject, harness = SUBJECTS[name], WORK / f"libfuzzer-{name}"
        run(["clang++", "-O2", "-std=c++17", "-fsanitize=fuzzer", "-o", harness,
             HERE / "libfuzzer_subjects.cc", *subject.flags])
        preloads = ("", str(BUILD / "libfuzzbudget.so"))
        rounds = take_turns(functools.partial(time_harness, harness, subject), preloads, ROUNDS)
        low, median, high = statistics.quantiles(bare / guarded for bare, guarded in rounds)
        rate = subject.runs / statistics.median(bare for bare, _ in rounds)
        print_row(subject.title, f"{rate:,.0f}", f"{median:.3f}×", f"{low:.3f} to {high:.3f}")


if __name__ == "__main__":
    main()
