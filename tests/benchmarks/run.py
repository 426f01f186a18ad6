"""`make bench`: runs each benchmark in a process of its own, and rewrites the docs' tables.

Names, such as `live inference`, run only those. Exits with 1 if a target is missed.
"""

import importlib
import multiprocessing
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
NAMES = [file.stem.removeprefix("bench_") for file in sorted(Path(__file__).parent.glob("bench_*"))]


def rows_of(name):
    return list(importlib.import_module(f"tests.benchmarks.bench_{name}").measure())


def table(rows):
    lines = ["| measure | gaitloop | baseline | target | |", "|---|---|---|---|---|"]
    for row in rows:
        verdict = "met" if row.met else "**missed**"
        cells = (row.measure, row.ours, row.baseline, row.target, verdict if row.target else "")
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def write(name, text):
    """Into whichever page has this benchmark's markers."""
    place = re.compile(rf"(?<=<!-- bench {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    for page in DOCS.glob("*.md"):
        page.write_text(place.sub(lambda _: f"{text}\n", page.read_text(), count=1))


def main(names):
    if unknown := set(names) - set(NAMES):
        sys.exit(f"no benchmark is named {', '.join(unknown)}: try {', '.join(NAMES)}")
    missed = []
    for name in names:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            rows = process.submit(rows_of, name).result()
        print(f"\n{name}\n{table(rows)}", flush=True)
        write(name, table(rows))
        missed += [row.measure for row in rows if not row.met]
    sys.exit(f"\nMissed: {'; '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main(sys.argv[1:] or NAMES)
