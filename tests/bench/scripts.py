#!/usr/bin/python3
"""scripts.py [reports] [search] [held-out] [speed]: reported blow-ups in Python and JavaScript.

It installs the npm packages into the build folder.
"""
import json
import math
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import (FUZZBUDGET, HERE, ROOT, WORK, chosen, fresh, print_head, print_row, run,
                    seconds)

FOLDER = WORK / "scripts"
SECONDS = 60
RUNS = 3
READ_JS = "require('fs').readFileSync(process.argv[2], 'utf8')"
READ_PY = "open(sys.argv[1], errors='replace').read()"


@dataclass(frozen=True)
class Subject:
    package: str
    affected: str
    fixed: str | None  # Debian's Python parsers come in one version
    call: str  # of the module `parser`, with TEXT for the input
    seeds: str
    pattern: str  # from the public report; mistune's is one that the search found
    function: str  # that the report or its fix names


SUBJECTS = [
    Subject("marked", "4.0.9", "18.4.5", "parser.parse(TEXT)", "markdown", '"*a " x n', "emStrong"),
    Subject("markdown-it", "12.3.1", "12.3.2", "parser().render(TEXT)", "markdown",
            r'"x" " " x n "x  \nx"', "newline"),
    Subject("moment", "2.29.3", "2.29.4", "parser(TEXT).isValid()", "date", '"(" x n',
            "preprocessRFC2822"),
    Subject("mistune", "Debian's", None, "parser.html(TEXT)", "markdown", '"|" x n', "iter"),
    Subject("email", "Debian's", None, "parser.message_from_string(TEXT).get_params()", "mail",
            r'''"Content-Type: a/b; c=\"" ";" x n "\"\n\n"''', "_parseparam"),
]
# No run of the search on these has led to a change in it.
HELD_OUT = [
    Subject("semver", "7.5.1", "7.5.2", "parser.validRange(TEXT)", "range",
            '">=1.2.3" " " x n "<1.3.0"', "parseRange"),
    Subject("ms", "0.7.0", "0.7.1", "parser(TEXT)", "duration", '"1" x n " minutea"', "parse"),
    Subject("color-string", "1.5.4", "1.5.5", "parser.get(TEXT)", "colour", '"hwb(" "1" x n "!"',
            "hwb"),
    Subject("ansi-regex", "5.0.0", "5.0.1", "TEXT.replace(parser(), '')", "log",
            r'"\x1b[" ";" x n', "top_level"),
    Subject("postcss", "8.2.9", "8.2.13", "parser.parse(TEXT)", "css",
            '"a{}" "/*# sourceMappingURL=" x n "!"', "loadAnnotation"),
    Subject("path-parse", "1.0.6", "1.0.7", "parser(TEXT)", "path", r'"/" x n "\n"', "SplitPath"),
]


def command_for(subject: Subject, version: str) -> list[object]:
    folder = FOLDER / f"{subject.package}-{version}".replace("'", "")
    folder.mkdir(parents=True, exist_ok=True)
    if not subject.fixed:
        (folder / "parse.py").write_text(f"import sys, {subject.package} as parser\n"
                                         f"{subject.call.replace('TEXT', READ_PY)}\n")
        return ["/usr/bin/python3", folder / "parse.py", "@@"]
    if not (folder / "node_modules").exists():
        run(["npm", "install", "--ignore-scripts", "--prefix", folder,
             f"{subject.package}@{version}"])
    (folder / "parse.js").write_text(f"const parser = require('{subject.package}');\n"
                                     f"{subject.call.replace('TEXT', READ_JS)};\n")
    return ["node", folder / "parse.js", "@@"]


def grow(arguments: list[object], command: list[object]) -> tuple[int, dict[str, Any]]:
    result = FOLDER / "result.json"
    status = run([FUZZBUDGET, "grow", "--json", result, *arguments, "--", *command],
                 statuses=(0, 1, 125)).returncode
    return status, json.loads(result.read_text())


def search(subject: Subject, command: list[object], *flags: object) -> dict[str, Any]:
    return grow(["-o", fresh(FOLDER / "grown"), *flags, HERE / "seeds" / subject.seeds], command)[1]


def first_line_of(defect: dict[str, Any]) -> str:
    frame = defect["failure"]["trace"][0]
    return f"`{frame['methodName']}`, {frame['fileName']}:{frame['lineNumber']}"


def measure_report(subject: Subject) -> None:
    pattern = FOLDER / "report.pattern"
    command = command_for(subject, subject.affected)
    pattern.write_text(f"fuzzbudget pattern 1\n{subject.pattern}\n")
    status, result = grow(["--check", pattern], command)
    defects = result["defects"]
    fixed = subject.fixed and grow(["--check", pattern], command_for(subject, subject.fixed))[0]
    print_row(f"{subject.package} {subject.affected}",
              "; ".join(map(first_line_of, defects)) or f"nothing: exit {status}",
              any(subject.function in defect["place"] for defect in defects),
              f"{subject.fixed}: exit {fixed}" if subject.fixed else "–")


def measure_search(subject: Subject) -> None:
    command = command_for(subject, subject.affected)
    found = [defect for seed in range(1, RUNS + 1)
             for defect in search(subject, command, "--first", "--duration", f"{SECONDS}s",
                                  "--random-seed", seed)["defects"][:1]]
    times = [defect["firstTime"] / 1000 for defect in found] + [math.inf] * (RUNS - len(found))
    print_row(subject.package, f"{len(found)} of {RUNS}",
              f"{statistics.median(times):.1f} s".replace("inf s", "none"),
              "; ".join(sorted({f"`{defect['place']}`" for defect in found})))


def measure_speed() -> None:
    """The driver loads marked and only splits its input, so that no finding takes up the time."""
    command = command_for(SUBJECTS[0], SUBJECTS[0].affected)
    Path(str(command[1])).write_text(f"require('marked');\n{READ_JS}.split(' ');\n")
    seed = HERE / "seeds/text/a.txt"
    afresh = statistics.median(seconds([*command[:2], seed]) for _ in range(20))
    executions = search(SUBJECTS[0], command, "-j1", "--duration", "10s")["executions"]
    print(f"grow on Node: {executions / 10 * afresh:.1f} times the executions of starting afresh")


def main() -> None:
    parts = chosen(["reports", "search", "held-out", "speed"], ["node", "npm", "valgrind"])
    run(["make", "-s", "-C", ROOT])
    if "reports" in parts:
        print_head("", "The report's pattern is blamed on", "As in the report", "Fixed version")
        for subject in SUBJECTS + HELD_OUT:
            measure_report(subject)
    for part, subjects in (("search", SUBJECTS), ("held-out", HELD_OUT)):
        if part in parts:
            print_head("From ordinary files", "Found", "Reported after", "Places")
            for subject in subjects:
                measure_search(subject)
    if "speed" in parts:
        measure_speed()


if __name__ == "__main__":
    main()
