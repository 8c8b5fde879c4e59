"""Replays recorded traces through `levee simulate`, beside other policies' known hit ratios."""

import argparse
import csv
import lzma
import re
import tempfile
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from statistics import fmean

from bench.common.build import BUILD, BenchmarkError, build_target, run_tool
from bench.common.console import positive, print_table, progress, run_main

PEERS = ("caffeine", "s3fifo", "lru")


def simulate(trace: Path, capacities: Sequence[str], runs: int) -> dict[str, float]:
    """Each capacity's mean hit ratio in percent. Runs differ, as each seeds its hash anew."""
    with tempfile.NamedTemporaryFile() as keys:
        keys.write(lzma.decompress(trace.read_bytes()))
        keys.flush()
        command = (BUILD / "levee", "simulate", keys.name, "--sizes", ",".join(capacities))
        output = "".join(run_tool(*command) for _ in range(runs))
    ratios = re.findall(r"^ *(\d+) +([\d.]+)%", output, re.MULTILINE)
    return {
        capacity: fmean(float(ratio) for size, ratio in ratios if size == capacity)
        for capacity in capacities
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/hit_ratio/run", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds reference.csv and TRACE.txt.xz files")
    parser.add_argument("--runs", type=positive, default=3, help="default: 3")
    options = parser.parse_args()
    try:
        reference = list(csv.DictReader((options.folder / "reference.csv").read_text().split()))
    except OSError as error:
        raise BenchmarkError(f"cannot read {error.filename}: {error.strerror}") from error
    build_target("levee_program")

    results: dict[str, list[float]] = {}
    for trace, group in groupby(reference, key=lambda row: row["trace"]):
        progress(trace)
        rows = {row["capacity"]: row for row in group}
        ours = simulate(options.folder / f"{trace}.txt.xz", list(rows), options.runs)
        for capacity, row in rows.items():
            results[f"{trace}, {capacity}"] = [ours[capacity], *(float(row[p]) for p in PEERS)]
    results["mean"] = [fmean(column) for column in zip(*results.values(), strict=True)]

    print_table(
        "Hit ratio, percent",
        ["trace, entries", "levee", *PEERS, f"vs {PEERS[0]}"],
        [
            [label, *(f"{ratio:.2f}" for ratio in ratios), f"{ratios[0] - ratios[1]:+.2f}"]
            for label, ratios in results.items()
        ],
    )


run_main(main)
