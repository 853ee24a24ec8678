#!/usr/bin/python3
"""library.py [NAME...]: what the library costs, beside other ways to watch malloc.

Prints the table of docs/performance.md. Timed rows run every variant in turn, round after round,
and give the median of each round's ratio to the baseline, so that drift cancels.
"""
import functools
import json
import re
import shutil
import statistics
from pathlib import Path
from typing import Callable, NamedTuple

from common import AFL_UNATTENDED, BUILD, HERE, WORK, chosen, print_head, print_row, run

# Limits that are on, as users have them, but that no benchmark reaches.
BUDGET = {"FUZZBUDGET_BYTES": "1T", "FUZZBUDGET_TIME": "1m"}


class Variant(NamedTuple):
    name: str
    preload: str = ""
    suffix: str = ""  # of the programs built for it
    slowness: int = 1  # timed loops are this many times shorter

    def environment(self) -> dict[str, str]:
        return {"LD_PRELOAD": self.preload, **BUDGET} if self.preload else {}


NONE = Variant("no preload")
OTHERS = [
    Variant("fuzzbudget", str(BUILD / "libfuzzbudget.so")),
    Variant("pass-through", str(WORK / "passthrough.so")),
    Variant("libdislocator", "/usr/lib/afl/libdislocator.so", slowness=1000),
    Variant("memusage", "libmemusage.so"),
    Variant("ASan", suffix="-asan", slowness=10),
]
Measure = Callable[[Variant], float]


def build() -> None:
    (WORK / "empty.c").write_text("int main(void) { return 0; }\n")

    def compile_to(name: str, source: Path, *command: str) -> None:
        run([*command, "-O2", "-D_GNU_SOURCE", "-pthread", "-o", str(WORK / name), str(source)], {})

    compile_to("passthrough.so", HERE / "passthrough.c", "cc", "-shared", "-fPIC", "-fno-plt")
    compile_to("startup", HERE / "startup.c", "cc")
    for suffix in ("", "-asan"):
        flags = ["-fsanitize=address"] if suffix else []
        compile_to("loop" + suffix, HERE / "malloc_loop.c", "clang", *flags)
        compile_to("empty" + suffix, WORK / "empty.c", "clang", *flags)
        compile_to("harness" + suffix, HERE / "afl_loop.c", "afl-clang-fast", *flags)
    rows = [{"id": i, "name": f"item {i}", "tags": ["a", "b", str(i)]} for i in range(60000)]
    (WORK / "rows.json").write_text(json.dumps(rows))


def instructions(variant: Variant, command: list[str]) -> float:
    settings = [f"{name}={value}" for name, value in variant.environment().items()]
    result = run(["valgrind", "--tool=callgrind", "--trace-children=yes",
                  "--callgrind-out-file=/dev/null", "env", *settings, *command], {})
    return float(re.findall(r"Collected : (\d+)", result.stderr)[-1])


def per_malloc(variant: Variant) -> float:
    # Past the first leases, so that this is the steady state.
    short, long = (1000, 3000) if variant.slowness > 100 else (200000, 600000)
    counts = [instructions(variant, [str(WORK / "loop"), str(n)]) for n in (short, long)]
    return (counts[1] - counts[0]) / (long - short)


def jq_millions(variant: Variant) -> float:
    return instructions(variant, ["jq", "-c", ".", str(WORK / "rows.json")]) / 1e6


def loop(variant: Variant, count: int, threads: int) -> list[float]:
    command = [str(WORK / f"loop{variant.suffix}"), str(count), str(threads)]
    return [float(word) for word in run(command, variant.environment()).stdout.split()]


def loop_ns(threads: int) -> Measure:
    def measure(variant: Variant) -> float:
        count = 5000000 // variant.slowness
        return loop(variant, count, threads)[0] / count
    return measure


@functools.cache
def plain_startup_us() -> float:
    return startup_pair_us(NONE)[0]


def startup_pair_us(variant: Variant) -> list[float]:
    settings = [f"{name}={value}" for name, value in variant.environment().items()]
    programs = [str(WORK / "empty"), str(WORK / f"empty{variant.suffix}")]
    command = [str(WORK / "startup"), "5" if variant.suffix else "100", *programs, *settings]
    return [float(word) / 1000 for word in run(command, {}).stdout.split()]


def startup_us(variant: Variant) -> float:
    return plain_startup_us() + (0 if variant == NONE else startup_pair_us(variant)[1])


def executions_per_second(variant: Variant) -> float:
    seeds, out = WORK / "seeds", WORK / "out"
    seeds.mkdir(exist_ok=True)
    (seeds / "seed").write_text("seed")
    shutil.rmtree(out, ignore_errors=True)
    environment = {**AFL_UNATTENDED, "AFL_TRY_AFFINITY": "1", "FUZZBUDGET_BYTES": "256M"}
    if variant.preload:
        environment["AFL_PRELOAD"] = variant.preload
    count = 60000 // min(variant.slowness, 20)
    run(["afl-fuzz", "-i", str(seeds), "-o", str(out), "-s", "1", "-t", "1000", "-E", str(count),
         "--", str(WORK / f"harness{variant.suffix}")], environment)
    stats = (out / "default/fuzzer_stats").read_text()
    return float(re.findall(r"execs_per_sec +: ([\d.]+)", stats)[0])


class Row(NamedTuple):
    title: str
    measure: Measure
    unit: str
    rounds: int = 1
    is_ratio: bool = True
    without: tuple[str, ...] = ()  # variants that can't be measured this way


ROWS = {
    "instructions": Row("Instructions per malloc and free", per_malloc, "", 1, False, ("ASan",)),
    "loop1": Row("malloc/free loop, 1 thread", loop_ns(1), " ns", 21),
    "loop2": Row("malloc/free loop, 2 threads", loop_ns(2), " ns", 21),
    "jq": Row("jq on 3.9 MB, instructions", jq_millions, " M", 1, True, ("ASan", "libdislocator")),
    "afl": Row("afl-fuzz persistent, executions a second", executions_per_second, "", 15),
    "startup": Row("Start-up", startup_us, " µs", 21, False),
    "memory": Row("Resident memory after 1,000 mallocs",
                  lambda variant: loop(variant, 1000, 1)[1], " KiB", 21, False),
    "growth": Row("Resident memory after 10 million mallocs",
                  lambda variant: loop(variant, 10 ** 7, 1)[1], " KiB", 11, False,
                  ("libdislocator", "ASan")),
}


def cells(row: Row) -> list[str]:
    variants = [NONE] + [variant for variant in OTHERS if variant.name not in row.without]
    rounds = [{variant: row.measure(variant) for variant in variants} for _ in range(row.rounds)]
    result = [f"{statistics.median(values[NONE] for values in rounds):,.0f}{row.unit}"]
    for variant in OTHERS:
        if variant not in variants:
            result.append("–")
        elif row.is_ratio:
            ratio = statistics.median(values[variant] / values[NONE] for values in rounds)
            result.append(f"{ratio:.{4 if row.rounds == 1 else 2 if ratio < 10 else 0}f}×")
        else:
            extra = statistics.median(values[variant] - values[NONE] for values in rounds)
            result.append(f"{extra:+,.{0 if row.unit else 1}f}{row.unit}")
    return result


def main() -> None:
    names = chosen(ROWS, ("valgrind", "jq", "afl-fuzz", "clang"))
    build()
    print_head("", *(variant.name for variant in [NONE] + OTHERS))
    for name in names:
        print_row(ROWS[name].title, *cells(ROWS[name]))


if __name__ == "__main__":
    main()
