"""Leg paper, Table 3: true and false positives at overlap 0.5, beside Dalal and Triggs's detector."""

from dataclasses import replace

from common import LEG_PAPER_RATE, arguments, own_width, print_rows

import passerby
from passerby import boxes

HOG_RATE = 367 / 250


def with_margin(found):
    """The whole 64x128 window around each 96-pixel person, as MATLAB's detector reports it."""
    return passerby.Detections(
        boxes.from_centres(boxes.centres(found.xyxy), boxes.heights(found.xyxy)[:, None] * (64, 128) / 96), found.scores
    )


def rows(dataset):
    runs = {
        name: passerby.evaluate(dataset, name, protocol=own_width(dataset)) for name in ("legs-paper", "legs", "hog")
    }
    runs["hog, window margin left on"] = replace(
        runs["hog"], detections=[with_margin(found) for found in runs["hog"].detections]
    )
    sparse = [index for index, sample in enumerate(dataset.samples) if 1 <= (~sample.ignored).sum() <= 2]
    for name, run in runs.items():
        rate = HOG_RATE if name.startswith("hog") else LEG_PAPER_RATE
        counts = run.curve.counts_at(run.curve.threshold_at(rate))
        few = replace(
            run,
            samples=[run.samples[index] for index in sparse],
            detections=[run.detections[index] for index in sparse],
        )
        yield (
            name,
            f"{rate:.2f}",
            *counts,
            f"{run.curve.recall_at(rate):.1%}",
            f"{few.curve.recall_at(rate):.1%}" if sparse else "",
        )


if __name__ == "__main__":
    header = [
        "Method",
        "False positives a picture",
        "True positives",
        "False positives",
        "Recall",
        "Pictures with one or two people",
    ]
    print_rows(header, rows(arguments(__doc__).dataset))
