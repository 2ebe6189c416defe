"""Curves as Matplotlib figures."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, PercentFormatter

from passerby.errors import blaming
from passerby.evaluation.curves import Curve
from passerby.evaluation.scoring import Evaluation
from passerby.files import replacing

MISS_RATE_TICKS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1)


def plain(text: str) -> str:
    """Matplotlib would take a name's dollar signs for mathematics."""
    return text.replace("$", r"\$")


def miss_rate_axis(axes: Axes) -> None:
    axes.set_yscale("log")
    axes.set_yticks(MISS_RATE_TICKS)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.3)


def draw_miss_rates(axes: Axes, curves: Sequence[tuple[str, Curve]], per: str, limits: tuple[float, float]) -> None:
    for label, curve in curves:
        rates, misses = [0, *curve.false_positive_rate], [1, *(1 - curve.recall)]
        axes.step([*rates, max(rates[-1], limits[1])], [*misses, misses[-1]], where="post", label=plain(label))
    miss_rate_axis(axes)
    axes.set(xscale="log", xlim=limits, xlabel=f"False positives per {per}")
    axes.set(ylim=(MISS_RATE_TICKS[0], 1.05), ylabel="Miss rate")
    axes.legend(loc="lower left")


def curves_figure(evaluations: Sequence[Evaluation]) -> Figure:
    figure = Figure((11, 4.5), layout="constrained")
    left, right = figure.subplots(1, 2)
    labelled = [(f"{each.miss_rate:.1%}  {each.name}", each.curve) for each in evaluations]
    draw_miss_rates(left, labelled, "image", (1e-3, 10))
    for each in evaluations:
        right.plot(each.curve.recall, each.curve.precision)
    right.set(xlim=(0, 1), ylim=(0, 1.02), xlabel="Recall", ylabel="Precision")
    right.grid(alpha=0.3)
    figure.suptitle(f"Protocol {plain(evaluations[0].protocol.name)}")
    return figure


def save_figure(figure: Figure, path: Path) -> None:
    with blaming(path, ValueError), replacing(path) as draft:
        figure.savefig(draft, format=path.suffix[1:], dpi=110)
