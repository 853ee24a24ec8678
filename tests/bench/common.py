"""What the benchmarks share: paths, running and timing programs, and printing tables."""
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Callable, Collection, Sequence, TypeVar

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("BUILD", "build")
WORK = BUILD / "bench"
HERE = ROOT / "tests/bench"
FUZZBUDGET = BUILD / "fuzzbudget"
AFL_UNATTENDED = {"AFL_NO_UI": "1", "AFL_SKIP_CPUFREQ": "1",
                  "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1"}
T = TypeVar("T")


def run(command: Sequence[object], environment: dict[str, str] | None = None,
        statuses: Collection[int] = (0,)) -> "subprocess.CompletedProcess[str]":
    words = [str(word) for word in command]
    result = subprocess.run(words, env={**os.environ, **(environment or {})}, text=True,
                            errors="replace", stdin=subprocess.DEVNULL, capture_output=True)
    if result.returncode not in statuses:
        sys.exit(f"{' '.join(words)} exited {result.returncode}:\n{result.stdout[-2000:]}"
                 f"{result.stderr[-2000:]}")
    return result


def seconds(command: Sequence[object], environment: dict[str, str] | None = None,
            statuses: Collection[int] = (0,)) -> float:
    started = time.perf_counter()
    run(command, environment, statuses)
    return time.perf_counter() - started


def take_turns(measure: Callable[[T], float], variants: Sequence[T],
               rounds: int) -> list[list[float]]:
    """Returns each round's figures in the variants' order. Every other round runs them backwards,
    so that no variant always goes first."""
    orders = [1 if number % 2 else -1 for number in range(rounds)]
    return [[measure(variant) for variant in variants[::order]][::order] for order in orders]


def fresh(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def chosen(names: Collection[str], tools: Sequence[str]) -> list[str]:
    """The benchmarks named on the command line, or all."""
    if not set(sys.argv[1:]) <= set(names):
        sys.exit(f"the benchmarks are {', '.join(names)}")
    for tool in tools:
        if not shutil.which(tool):
            sys.exit(f"{tool} is missing; scripts/deps.sh bench installs it")
    WORK.mkdir(parents=True, exist_ok=True)
    return sys.argv[1:] or list(names)


def print_row(*cells: object) -> None:
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)


def print_head(*cells: object) -> None:
    print_row(*cells)
    print("|---" * len(cells) + "|")
