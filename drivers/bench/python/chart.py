"""Draws the README's chart from what whole_calls.py printed: chart.py CALLS.jsonl CHART.svg"""

import json
import sys
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure


def draw(calls: Path, chart: Path) -> None:
    results = [json.loads(line) for line in calls.read_text("utf-8").splitlines()]
    speed_ups = [result["speed_up"] for result in results]
    figure = Figure(figsize=(8.5, 0.45 * len(results) + 0.8), layout="constrained")
    axes = figure.subplots()
    # Bars start at 1, so that a loss points the other way.
    bars = axes.barh(
        [f"{result['what']}\nagainst {result['peer']}" for result in results],
        [speed_up - 1 for speed_up in speed_ups],
        left=1,
        color=["#2a6f97" if speed_up >= 1 else "#b5533c" for speed_up in speed_ups],
    )
    axes.bar_label(bars, [f"{speed_up:.1f}×" for speed_up in speed_ups], padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xlabel="the other call's time over Tegula's", xlim=(0, 1.1 * max(speed_ups)))
    axes.invert_yaxis()
    axes.tick_params(axis="y", length=0, labelsize=9)
    axes.spines[["top", "right", "left"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tegula"}):
        figure.savefig(chart, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    draw(Path(sys.argv[1]), Path(sys.argv[2]))
