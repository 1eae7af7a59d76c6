"""Time each job beside its peer: `python -m benchmarks [words in a job's name] [--ours]`.

Each module here but the harness lists its jobs in JOBS. RSCRIPT may name R's Rscript.
"""

import argparse
import importlib
import pkgutil

import benchmarks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the jobs whose names have them all")
    parser.add_argument("--ours", action="store_true", help="leave out the peers")
    arguments = parser.parse_args()
    print("| Job | Peer | Peer's time | Our time | Ratio | Target |\n|---|---|---|---|---|---|")
    for module in pkgutil.iter_modules(benchmarks.__path__):
        for job in getattr(importlib.import_module(f"benchmarks.{module.name}"), "JOBS", ()):
            if all(word.casefold() in job.name.casefold() for word in arguments.words):
                ours = job.ours()
                theirs = float("nan") if arguments.ours else job.theirs()
                times = f"{theirs:.3g} s | {ours:.3g} s | {theirs / ours:.1f}×"
                print(f"| {job.name} | {job.peer} | {times} | {job.target:g}× |", flush=True)


if __name__ == "__main__":
    main()
