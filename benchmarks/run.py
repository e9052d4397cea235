"""Prints the speed table. `python -m benchmarks.run [FAMILY...]` runs some of benchmarks/rows/.

It exits with 1 if any row fails its answer check. A missed target is only printed.
"""

import sys
import traceback
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.harness import ROOT, Row, compile_package


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def line(row: Row) -> str:
    peer, ratio, target, verdict = "", "", "none", ""
    if row.theirs is not None:
        peer, ratio = f"{row.peer}: {duration(row.theirs)}", f"{row.theirs / row.ours:.3g}×"
    if row.target is not None:
        target = duration(row.target) if row.theirs is None else f"{row.target:g}×"
        met = row.ours <= (row.target if row.theirs is None else row.theirs / row.target)
        verdict = "met" if met else "**not met**"
    verdict = verdict if row.agrees else "**fails its check**"
    cells = (row.work, duration(row.ours), peer, ratio, target, verdict, row.check)
    return f"| {' | '.join(cells)} |"


def main() -> None:
    every = sorted(path.stem for path in (Path(__file__).parent / "rows").glob("*.py"))
    print("| Work | medbench | Peer | Ratio | Target | Verdict | Answers |\n" + "| --- " * 7 + "|")
    failures = []
    compile_package(ROOT)
    for family in sys.argv[1:] or every:
        try:
            module = import_module(f"benchmarks.rows.{family}")
            with threadpool_limits(1):
                for row in module.rows():
                    print(line(row), flush=True)
                    if not row.agrees:
                        failures.append(f"Fails its check: {row.work}")
        except Exception:
            # One peer that cannot be built should not cost the other families their rows.
            traceback.print_exc()
            failures.append(f"Did not finish: {family}")
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
