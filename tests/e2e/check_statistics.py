"""Writes seeded campaigns in Zeugma's format, and checks the report's tests against scipy."""
import json
import math
import re
import subprocess
from pathlib import Path
from random import Random

from scipy.stats import fisher_exact, mannwhitneyu

FAILURE = {"type": "java.lang.Error", "trace": [{"declaringClass": "A", "methodName": "b"}]}


def write_campaign(folder, subject, fuzzer, coverage, found_ms):
    folder.mkdir(parents=True)
    (folder / "summary.json").write_text(json.dumps({
        "configuration": {"testClassName": subject, "duration": 1000},
        "frameworkClassName": fuzzer}))
    (folder / "coverage.csv").write_text(f"time, covered_branches\r\n0, 1\r\n500, {coverage}\r\n")
    (folder / "failures.json").write_text(json.dumps(
        [{"failure": FAILURE, "firstTime": found_ms, "firstMessage": None, "inducingInputs": []}]
        if found_ms < 1000 else []))


def check(section, question, p, effect):
    row = re.search(f"<th>{question}<td>A<td>B<td>\\w+<td>([^<* ]+)( \\*)?<td>.*? ([\\d.]+), ",
                    section)
    assert math.isclose(float(row[1]), 1 if math.isnan(p) else p, rel_tol=0.006), (row[0], p)
    assert bool(row[2]) == (p < 0.05 - 1e-12), (row[0], p)
    assert math.isclose(float(row[3]), effect, rel_tol=0.006), (row[0], effect)


def check_ranks(section, question, a, b):
    u, p = mannwhitneyu(a, b)
    check(section, question, p, max(u, len(a) * len(b) - u) / (len(a) * len(b)))


random = Random(1)
subjects = {}
for subject in (f"S{i}" for i in range(30)):
    spread = random.choice([1, 4, 10 ** 6])
    subjects[subject] = [[(random.randrange(spread) + shift * (spread // 3) + 2,
                           min(random.randrange(900 + 900 * shift), 1000))
                          for _ in range(random.randint(4, 14))] for shift in (0, 1)]
    for fuzzer, side in zip("AB", subjects[subject]):
        for i, campaign in enumerate(side):
            write_campaign(Path(f"runs/{subject}-{fuzzer}-{i}"), subject, fuzzer, *campaign)
subprocess.run(["fuzzbudget", "report", "runs", "report.html"], check=True)

for subject, sides in subjects.items():
    section = Path("report.html").read_text().split(f"<h2>{subject}</h2>")[1].split("</section>")[0]
    coverage, times = ([[campaign[i] for campaign in side] for side in sides] for i in (0, 1))
    check_ranks(section, "Coverage at the end", *coverage)
    check_ranks(section, "Time to defect 1", *times)
    table = [[len(side) - side.count(1000), side.count(1000)] for side in times]
    (a, b), (c, d) = ([cell + 0.5 * (0 in table[0] + table[1]) for cell in row] for row in table)
    check(section, "Rate of defect 1", fisher_exact(table)[1], max(a * d / b / c, b * c / a / d))
