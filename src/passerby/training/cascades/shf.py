"""`shf`: a coarse cascade that scans, and a fine one that takes a second look at the best boxes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from passerby import boxes
from passerby.detections import Detections
from passerby.model_file import Model
from passerby.pipeline import Pipeline
from passerby.progress import inform
from passerby.scene import Scene
from passerby.shf.classifier import Classifier, fixed_aspect
from passerby.shf.grids import PACKED_CELL
from passerby.shf.parts import CascadeVerifier, Shortlist, SlidingWindows
from passerby.shf.search import Window
from passerby.shf.storage import to_model
from passerby.training.cascades.regression import fit_regression
from passerby.training.cascades.samples import (
    FEWEST_PEOPLE,
    Jitter,
    first_negatives,
    negatives,
    positives,
    score_windows,
    upright,
)
from passerby.training.cascades.trees import boost_trees
from passerby.training.corpus import Corpus, Example

COARSE, FINE = Window(28, 56, 44.0, PACKED_CELL), Window(64, 112, 92.0, PACKED_CELL, pooled=True)
SCALES_PER_OCTAVE = 4
SCAN_JITTER = Jitter(0.05, 0.09)  # half the scan's steps
COARSE_FLOOR, FINE_FLOOR = -0.8, -2.2
COARSE_MINING_FLOOR = -1.0  # lower, so that mining finds enough
COARSE_ROUNDS = ((32, 3, 0.6), (64, 3, 0.5), (128, 4, 0.4), (256, 4, 0.35))  # trees, depth and learning rate
FINE_ROUNDS = ((384, 5, 0.3), (1536, 5, 0.15))
MOST_WINDOWS = 50_000  # of people, and of negatives from one round of mining
PEDESTRIAN_DATASET = 0.75  # a dataset is of pedestrians if this share of its own people are upright
UNSHIFTED = fixed_aspect(boxes.PEDESTRIAN_ASPECT)
# The arguments of the parts in shf/arrangement.py, chosen on held-out pictures.
ARRANGEMENT = {
    "shortlist": {"most": 40, "overlap": 0.7},
    "merge": {"overlap": 0.45, "vote": 0.6, "nested": 0.7, "quorum": 2},
    "last_merge": {"overlap": 0.45, "nested": 0.7},
}


def train(corpus: Corpus, seed: int) -> Model:
    random, examples = np.random.default_rng(seed), corpus.training
    coarse, chosen = _train_coarse(examples, random)
    fine = _train_fine(examples, chosen, SlidingWindows(coarse, SCALES_PER_OCTAVE), random)
    scan = SlidingWindows(coarse.with_floor(COARSE_FLOOR), SCALES_PER_OCTAVE)
    model = to_model("shf", scan, fine.with_floor(FINE_FLOOR))
    return replace(model, geometry=model.geometry | ARRANGEMENT)


def _views(chosen: Sequence[np.ndarray], most: int) -> int:
    return int(np.clip(MOST_WINDOWS // max(1, sum(map(len, chosen))), 2, most))


def _boost(
    window: Window,
    people: np.ndarray,
    others: np.ndarray,
    settings: tuple[int, int, float],
    floor: float,
    random: np.random.Generator,
) -> Classifier:
    inform(f"Boosting {settings[0]} trees on {len(people)} windows of people and {len(others)} others")
    trees, shfs = boost_trees(people, others, *settings, random)
    return Classifier(window, trees, shfs, UNSHIFTED, spread=2.0).with_floor(floor)


def _train_coarse(examples: Sequence[Example], random: np.random.Generator) -> tuple[Classifier, list[np.ndarray]]:
    """The scanning cascade, and which of each picture's people are fit to learn from."""
    chosen = [upright(example) for example in examples]
    people = positives(examples, chosen, COARSE, SCAN_JITTER, _views(chosen, 10), random)
    others = first_negatives(examples, COARSE, 20_000, random)
    classifier = _boost(COARSE, people.windows, others, COARSE_ROUNDS[0], COARSE_MINING_FLOOR, random)
    for number, settings in enumerate(COARSE_ROUNDS[1:]):
        find = Pipeline(SlidingWindows(classifier, SCALES_PER_OCTAVE), [Shortlist(40, 0.4)])
        hard = negatives(examples, find, COARSE, MOST_WINDOWS // 2, 12, random, passes=2)
        others = np.concatenate([others, hard])
        if number == 1:
            sums = score_windows(classifier.with_floor(-np.inf).trees, classifier.shfs, people.windows)[0]
            chosen = _whole_pedestrians(examples, chosen, np.bincount(people.persons, sums))
            people = positives(examples, chosen, COARSE, SCAN_JITTER, _views(chosen, 10), random)
        classifier = _boost(COARSE, people.windows, others, settings, COARSE_MINING_FLOOR, random)
    regression = fit_regression(positives(examples, chosen, COARSE, Jitter(0.08, 0.18), _views(chosen, 10), random))
    return replace(classifier, regression=regression), chosen


def _whole_pedestrians(
    examples: Sequence[Example], chosen: Sequence[np.ndarray], scores: np.ndarray
) -> list[np.ndarray]:
    """A tall box may hold half a person. Apart from a pedestrian dataset's own people, only the likelier half stay."""
    own = [which < example.by_authors for which, example in zip(chosen, examples, strict=True)]
    datasets = [example.dataset for example in examples]
    upright_counts = np.bincount(datasets, [mask.sum() for mask in own])
    counts = np.bincount(datasets, [example.by_authors for example in examples])
    likely = np.split(scores >= np.median(scores), np.cumsum([len(which) for which in chosen])[:-1])
    trusted = upright_counts >= PEDESTRIAN_DATASET * counts
    kept = [
        which[high | (mask & trusted[dataset])]
        for which, high, mask, dataset in zip(chosen, likely, own, datasets, strict=True)
    ]
    return kept if sum(map(len, kept)) >= FEWEST_PEOPLE else list(chosen)


def _train_fine(
    examples: Sequence[Example], chosen: list[np.ndarray], scan: SlidingWindows, random: np.random.Generator
) -> Classifier:
    regression = fit_regression(positives(examples, chosen, FINE, Jitter(0.05, 0.12), _views(chosen, 4), random))
    people = positives(examples, chosen, FINE, Jitter(0.03, 0.06), _views(chosen, 10), random).windows
    classifier: Classifier | None = None

    def find(scene: Scene) -> Detections:
        found = Shortlist(32, 0.6)(scene, scan(scene))
        return found if classifier is None else CascadeVerifier(classifier)(scene, found).best_first()

    # Random windows keep it sound on backgrounds that the coarse cascade never lets through.
    others = first_negatives(examples, FINE, 2000, random)
    for settings in FINE_ROUNDS:
        hard = negatives(examples, find, FINE, MOST_WINDOWS, 12, random, most_overlap=0.4, passes=3)
        others = np.concatenate([others, hard])
        classifier = _boost(FINE, people, others, settings, FINE_FLOOR, random)
    assert classifier
    return replace(classifier, regression=regression)
