"""The figures as Markdown tables, and as a chart."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median

import matplotlib
from matplotlib.figure import Figure

from .functions import Samples


def spread(samples: Sequence[float], decimals: int) -> str:
    """The median, then the least and the greatest."""
    middle, low, high = (f"{pick(samples):,.{decimals}f}" for pick in (median, min, max))
    return f"{middle} ({low} to {high})"


def ratio(samples: Samples, numerator: str, denominator: str) -> str:
    return f"{median(samples[numerator]) / median(samples[denominator]):.2f}×"


def table(header: Sequence[str], *rows: Sequence[object]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)


def draw(measures: dict[str, Samples], path: Path) -> None:
    figure = Figure(figsize=(10, 2.2), layout="constrained")
    for place, (title, samples) in enumerate(measures.items(), start=1):
        axes = figure.add_subplot(1, len(measures), place)
        medians = [median(values) for values in samples.values()]
        colours = ["#1f6feb" if name == "payonce" else "#9aa4af" for name in samples]
        axes.bar_label(axes.barh(list(samples), medians, color=colours), fmt="{:.3g}", padding=3)
        axes.set_title(title, loc="left", fontsize=10)
        axes.set_xlim(0, max(medians) * 1.2)
        axes.set_xticks([])
        axes.invert_yaxis()
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "payonce"}):
        figure.savefig(path, metadata={"Date": None})
