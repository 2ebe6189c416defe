"""What the experiments share. Each takes INRIA or Caltech, and writes its figures into a folder."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import passerby
from passerby import boxes
from passerby.evaluation.protocols import find_protocol

PAPER_METHODS = ("hog", "hog-cascade", "shf-paper")
LEG_PAPER_RATE = 215 / 250  # false positives a picture in the leg paper's Table 3


def arguments(description, *, negatives=False, validation=False):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("dataset", type=passerby.open_dataset, help="an annotated dataset")
    if negatives:
        parser.add_argument("negatives", type=passerby.open_dataset, help="a folder of pictures without people")
    if validation:
        parser.add_argument(
            "--validation",
            nargs=2,
            type=passerby.open_dataset,
            metavar=("TRAINING", "NEGATIVES"),
            help="the models' training set, whose held-out pictures are used; and another, for its pictures of nobody",
        )
    parser.add_argument("--output", type=Path, default=Path("build/experiments"))
    parser.add_argument("--every", type=int, default=1, help="use every nth picture")
    parsed = parser.parse_args()
    parsed.dataset = replace(parsed.dataset, samples=parsed.dataset.samples[:: parsed.every])
    return parsed


def own_width(dataset):
    """The dataset's protocol with boxes left at their own width, as the leg paper scores them."""
    return replace(find_protocol(None, dataset.protocol), aspect=None)


def coverage(dataset, proposals, overlap):
    """The share of people that some proposal overlaps this much."""
    targets = (own_width(dataset).truth(sample)[0] for sample in dataset.samples)
    best = [boxes.overlaps(truth, xyxy).max(axis=1, initial=0) for truth, xyxy in zip(targets, proposals, strict=True)]
    return (np.concatenate(best) >= overlap).mean()


def with_people(dataset, count):
    """The first pictures that show someone."""
    return list(dataset.pictures([sample for sample in dataset.samples if not sample.ignored.all()][:count]))


def print_rows(header, rows):
    for row in (header, ["---"] * len(header)):
        print("| " + " | ".join(row) + " |")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
