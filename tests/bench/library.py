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
    every: int = 1  # it takes part in one round of this many, if it is far from the baseline

    def environment(self) -> dict[str, str]:
        return {"LD_PRELOAD": self.preload, **BUDGET} if self.preload else {}


NONE = Variant("no preload")
OTHERS = [
    Variant("fuzzbudget", str(BUILD / "libfuzzbudget.so")),
    Variant("pass-through", str(WORK / "passthrough.so")),
    Variant("libdislocator", "/usr/lib/afl/libdislocator.so", slowness=1000, every=7),
    Variant("memusage", "libmemusage.so", every=7),
    Variant("ASan", suffix="-asan", slowness=10, every=7),
]
ALL_BUDGETS = {"FUZZBUDGET_WRITTEN": "16M", "FUZZBUDGET_STACK": "1M"}
MARKDOWN = "# Title\n\nSome *text* with a [link][a] and `code`.\n\n- one\n- two\n\n[a]: /there\n"
Measure = Callable[[Variant], float]


def build() -> None:
    (WORK / "empty.c").write_text("int main(void) { return 0; }\n")

    def compile_to(name: str, source: Path, *command: str) -> None:
        run([*command, "-O2", "-D_GNU_SOURCE", "-pthread", "-o", str(WORK / name), str(source)], {})

    compile_to("passthrough.so", HERE / "passthrough.c", "cc", "-shared", "-fPIC", "-fno-plt")
    compile_to("startup", HERE / "startup.c", "cc")
    compile_to("markdown", HERE / "afl_markdown.c", "afl-clang-fast", "-lmd4c-html")
    for suffix in ("", "-asan"):
        flags = ["-fsanitize=address"] if suffix else []
        compile_to("loop" + suffix, HERE / "malloc_loop.c", "clang", *flags)
        compile_to("empty" + suffix, WORK / "empty.c", "clang", *flags)
        compile_to("harness" + suffix, HERE / "afl_loop.c", "afl-clang-fast", *flags)
    rows = [{"id": i, "name": f"item {i}", "tags": ["a", "b", str(i)]} for i in range(10000)]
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
        count = 3000000 // variant.slowness
        return loop(variant, count, threads)[0] / count
    return measure


@functools.cache
def plain_startup_us() -> float:
    return startup_pair_us(NONE, "")[0]


def startup_pair_us(variant: Variant, redirection: str) -> list[float]:
    settings = [f"{name}={value}" for name, value in variant.environment().items()]
    programs = [str(WORK / "empty"), str(WORK / f"empty{variant.suffix}")]
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", str(WORK / "startup"),
               "5" if variant.suffix else "100", *programs, *settings]
    return [float(word) / 1000 for word in run(command, {}).stdout.split()]


def startup_us(redirection: str) -> Measure:
    def measure(variant: Variant) -> float:
        extra = 0 if variant == NONE else startup_pair_us(variant, redirection)[1]
        return plain_startup_us() + extra
    return measure


def executions_per_second(harness: str, seed: str, settings: dict[str, str]) -> Measure:
    def measure(variant: Variant) -> float:
        seeds, out = WORK / "seeds", WORK / "out"
        seeds.mkdir(exist_ok=True)
        (seeds / "seed").write_text(seed)
        shutil.rmtree(out, ignore_errors=True)
        environment = {**AFL_UNATTENDED, "AFL_TRY_AFFINITY": "1", **settings}
        if variant.preload:
            environment["AFL_PRELOAD"] = variant.preload
        count = 15000 // min(variant.slowness, 20)
        run(["afl-fuzz", "-i", str(seeds), "-o", str(out), "-s", "1", "-t", "1000",
             "-E", str(count), "--", str(WORK / (harness + variant.suffix))], environment)
        stats = (out / "default/fuzzer_stats").read_text()
        return float(re.findall(r"execs_per_sec +: ([\d.]+)", stats)[0])
    return measure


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
    "jq": Row("jq on 0.6 MB, instructions", jq_millions, " M", 1, True, ("ASan", "libdislocator")),
    "afl": Row("afl-fuzz persistent, executions a second",
               executions_per_second("harness", "seed", {}), "", 21),
    "markdown": Row("The same on md4c, with all four budgets",
                    executions_per_second("markdown", MARKDOWN, ALL_BUDGETS), "", 21, True,
                    ("libdislocator", "memusage", "ASan")),
    "startup": Row("Start-up, stderr to /dev/null", startup_us("2>/dev/null"), " µs", 21, False),
    "piped": Row("Start-up, stderr to a pipe", startup_us(""), " µs", 21, False),
    "memory": Row("Resident memory after 1,000 mallocs",
                  lambda variant: loop(variant, 1000, 1)[1], " KiB", 301, False),
    "growth": Row("Resident memory after 10 million mallocs",
                  lambda variant: loop(variant, 10 ** 7, 1)[1], " KiB", 49, False,
                  ("libdislocator", "ASan")),
}


def cells(row: Row) -> list[str]:
    variants = [NONE] + [variant for variant in OTHERS if variant.name not in row.without]
    rounds = [{variant: row.measure(variant) for variant in variants if index % variant.every == 0}
              for index in range(row.rounds)]
    result = [f"{statistics.median(values[NONE] for values in rounds):,.0f}{row.unit}"]
    for variant in OTHERS:
        pairs = [(values[variant], values[NONE]) for values in rounds if variant in values]
        if not pairs:
            result.append("–")
        elif row.is_ratio:
            ratio = statistics.median(value / baseline for value, baseline in pairs)
            result.append(f"{ratio:.{4 if row.rounds == 1 else 2 if ratio < 10 else 0}f}×")
        else:
            extra = statistics.median(value - baseline for value, baseline in pairs)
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
