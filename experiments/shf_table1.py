"""SHF paper, Table 1: precision, detection rate and accuracy per window."""

from common import PAPER_METHODS, arguments, print_rows

from passerby.evaluation.windows import evaluate_windows


def rows(given):
    for method in PAPER_METHODS:
        result = evaluate_windows(given.dataset, given.negatives, method).summary()
        rates = (f"{result[key]:.2%}" for key in ("precision", "detection_rate", "accuracy", "miss_rate_at_1e-4"))
        yield method, *rates, f"{result['false_positives_per_window']:.1e}", result["negatives"]


if __name__ == "__main__":
    header = [
        "Method",
        "Precision",
        "Detection rate",
        "Accuracy",
        "Missed at 1e-4",
        "False positives a window",
        "Negative windows",
    ]
    print_rows(header, rows(arguments(__doc__, negatives=True)))
