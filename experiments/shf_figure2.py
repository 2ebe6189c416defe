"""SHF paper, Figure 2: miss rate against false positives per window."""

from common import PAPER_METHODS, arguments
from matplotlib.figure import Figure

from passerby.evaluation.plots import draw_miss_rates, save_figure
from passerby.evaluation.windows import evaluate_windows

if __name__ == "__main__":
    given = arguments(__doc__, negatives=True)
    figure = Figure((6.5, 4.5), layout="constrained")
    curves = [(method, evaluate_windows(given.dataset, given.negatives, method).curve) for method in PAPER_METHODS]
    draw_miss_rates(figure.subplots(), curves, "window", (1e-6, 1e-1))
    save_figure(figure, given.output / "shf_figure2.png")
