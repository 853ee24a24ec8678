#!/usr/bin/python3
"""commands.py [NAME...]: what the C API and the commands cost, and how well calibrate does."""
import json
import statistics
from pathlib import Path
from random import Random
from typing import Sequence

from common import (BUILD, FUZZBUDGET, HERE, ROOT, WORK, chosen, fresh, print_head, print_row, run,
                    seconds)
from samples import MAKERS

SHELL_LOOP = 'for file in "$0"/*; do "$@" "$file"; done >/dev/null 2>&1; true'
PARSERS = {"xz": ["xz", "-t"], "json": ["jq", "length"], "xml": ["xmllint", "--noout"],
           "jpeg": ["djpeg"], "png": ["pngtopnm"], "zip": ["jar", "tf"]}


def against(command: Sequence[object], baseline: Sequence[object], rounds: int,
            times: int = 1) -> str:
    """The baseline stands for so many times its own work."""
    pairs = [(seconds(command, statuses=(0, 1)), times * seconds(baseline, statuses=(0, 1)))
             for _ in range(rounds)]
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


def yaml_corpus(count: int) -> Path:
    folder, random = fresh(WORK / f"yaml-{count}"), Random(1)
    lines = (HERE / "seeds/yaml/a.yaml").read_text().splitlines(keepends=True)
    for i in range(count):
        (folder / f"{i:05}").write_text("".join(random.choices(lines, k=random.randint(1, 9))))
    return folder


def forks() -> None:
    def replay_of(folder: Path, jobs: int, *command: object) -> list[object]:
        return [FUZZBUDGET, "replay", "-q", f"-j{jobs}", folder, "--", *command, "@@"]

    few, some, many = yaml_corpus(100), yaml_corpus(1000), yaml_corpus(5000)
    plain = WORK / "yaml-harness"
    for harness, title, flags in ((WORK / "yaml-asan", " with ASan", ",address"), (plain, "", "")):
        run(["clang++", "-O2", "-DYAML", f"-fsanitize=fuzzer{flags}", "-o", harness,
             HERE / "libfuzzer_subjects.cc", "-lyaml"])
        print_row(f"`replay -j1` of 5,000 files through a libyaml harness{title}, against a shell "
                  "loop", against(replay_of(many, 1, harness),
                                  ["bash", "-c", SHELL_LOOP, few, harness], 3, 50))
    script = ["/usr/bin/python3", "-c", "import sys, yaml; yaml.safe_load(open(sys.argv[1]))"]
    print_row("`replay -j1` of 1,000 files through PyYAML, against a shell loop",
              against(replay_of(some, 1, *script), ["bash", "-c", SHELL_LOOP, few, *script], 3, 10))
    print_row("`replay -j2` of 5,000 files through the harness, against `-j1`",
              against(replay_of(many, 2, plain), replay_of(many, 1, plain), 3))
    most = replay_of(yaml_corpus(50000), 2, plain)
    print_row("`replay -j2` of 50,000 files through it, against 5,000; peak memory",
              f"{against(most, replay_of(many, 2, plain), 1)}; {peak_mib(most)}")


def memory() -> None:
    folder = corpus("inputs", "text", [10] * 100000, Random(1))
    print_row("`replay --json` of 100,000 inputs, peak memory",
              peak_mib([FUZZBUDGET, "replay", "--json", WORK / "out.json", folder, "--", "cat"]))
    print_row("`replay --twice` of a target that prints 2 GB, peak memory",
              peak_mib([FUZZBUDGET, "replay", "--twice", "--time", "1m", "--written", "none",
                        folder / "0", "--", "head", "-c", "2000000000", "-", "/dev/zero"]))


def triage() -> None:
    target = WORK / "defects"
    run(["afl-clang-fast", "-O1", "-g", "-o", target, ROOT / "tests/targets/defects.c"])
    folder, random = fresh(WORK / "inputs"), Random(1)
    for i in range(10000):
        (folder / str(i)).write_bytes(bytes([random.choice(b"abeg"), random.choice([0, 9]), i % 9]))
    print_row("`triage -j1` of 10,000 inputs, over a third of them findings, against a shell loop",
              against([FUZZBUDGET, "triage", "-j1", "--bytes", "1M", "-o", WORK / "out", folder,
                       "--", target, "@@"], ["bash", "-c", SHELL_LOOP, folder, target], 3))


def report() -> None:
    seed = corpus("inputs", "xz", [300], Random(1))
    runs, random = fresh(WORK / "runs"), Random(1)
    rows = "".join(f"/runs/campaign/default/queue/id:{i:06},{int(10 ** random.uniform(0, 6))},"
                   f"{int(10 ** random.uniform(2, 9))},{int(10 ** random.uniform(4, 9))},ok,\n"
                   for i in range(100000))
    for i in range(100):
        run([FUZZBUDGET, "triage", "-o", runs / str(i), "--subject", i % 5, "--label", i % 4, seed,
             "--written", "none", "--", "xz", "-t"])
        with open(runs / str(i) / "inputs.csv", "a") as file:
            file.write(rows)
    page = WORK / "report.html"
    ratio = against([FUZZBUDGET, "report", runs, page], ["wc", "-l", *runs.glob("*/inputs.csv")], 3)
    print_row("`report` of 100 campaigns with 100,000 inputs each, against `wc -l`",
              f"{ratio}; {seconds([FUZZBUDGET, 'report', runs, page]):.1f} s, "
              f"{page.stat().st_size / 1e6:.1f} MB")
    fresh(runs)


def stock() -> None:
    def executions(kind: str, command: list[str], *flags: str) -> int:
        seeds, out = corpus("inputs", kind, [200], Random(1)), fresh(WORK / "out")
        run([FUZZBUDGET, "fuzz", "-i", seeds, "-o", out, "--no-hints", "--afl-arg=-V5", *flags,
             "--", *command], statuses=(0, 1))
        lines = next(out.glob("campaign/*/plot_data")).read_text().splitlines()
        return int(lines[-1].split(",")[lines[0].split(", ").index("total_execs")])

    for kind, command in (("xz", ["xz", "-t"]), ("xml", ["xmllint", "--noout", "-"]),
                          ("png", ["pngtopnm"]), ("png", ["file", "-"])):
        ratio = statistics.median(executions(kind, command)
                                  / executions(kind, command, "--fork-server=0") for _ in range(3))
        print_row(f"Executions of the stock `{command[0]}` with our fork server, against "
                  "`afl-fuzz -n`", f"{ratio:.2f}×")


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
        given = [line.split("=")[1] for line in (WORK / "budget").read_text().splitlines()
                 if line.startswith("export")]
        tighter = [statistics.median((floor + rate * row["size"]) / row[key]
                                     for row in result["inputs"])
                   for key, floor, rate in (("bytes_allowed", 2 ** 28, 1024),
                                            ("time_allowed_ns", 5e8, 1e9 / 2 ** 20))]
        print_row(f"`{' '.join(parser)}`", " + ".join(given[:2]), " + ".join(given[2:]),
                  result["summary"]["findings"], ", ".join(f"{t:.3g}×" for t in tighter))


BENCHMARKS = {"api": api, "replay": replay, "forks": forks, "memory": memory, "triage": triage,
              "report": report, "stock": stock, "calibrate": calibrate}

if __name__ == "__main__":
    names = chosen(BENCHMARKS, ["/usr/bin/time", "cjpeg", *(p[0] for p in PARSERS.values())])
    print_head("", "Result")
    for name in names:
        BENCHMARKS[name]()
