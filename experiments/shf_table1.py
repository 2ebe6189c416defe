"""SHF paper, Table 1: precision, detection rate and accuracy per window.

With --validation, each method is at its threshold of least validation error; without, at its own last decision.
"""

from dataclasses import replace

from common import PAPER_METHODS, arguments, print_rows

from passerby.evaluation.windows import evaluate_windows
from passerby.training.corpus import is_held_out

HEADER = ["Method", "Precision", "Detection rate", "Accuracy", "Missed at 1e-4", "Negative windows"]


def held_out(dataset):
    pictures = enumerate(dataset.pictures())
    return replace(dataset, samples=[dataset.samples[n] for n, pixels in pictures if is_held_out(dataset, n, pixels)])


def without_people(dataset):
    return replace(dataset, samples=[sample for sample in dataset.samples if not len(sample.xyxy)])


def rows(given):
    validation = given.validation and (held_out(given.validation[0]), without_people(given.validation[1]))
    for method in PAPER_METHODS:
        evaluation = evaluate_windows(given.dataset, given.negatives, method)
        if validation:
            evaluation = replace(evaluation, threshold=evaluate_windows(*validation, method).least_error_threshold())
        result = evaluation.summary()
        rates = (f"{result[key]:.2%}" for key in ("precision", "detection_rate", "accuracy", "miss_rate_at_1e-4"))
        yield method, *rates, result["negatives"]


if __name__ == "__main__":
    print_rows(HEADER, rows(arguments(__doc__, negatives=True, validation=True)))
