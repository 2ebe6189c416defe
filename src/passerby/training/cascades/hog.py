"""`hog`: Dalal and Triggs 2005, one linear SVM on 105 blocks of 2x2 cells of 8x8 pixels."""

from collections.abc import Sequence

import numpy as np

from passerby.model_file import Model
from passerby.pipeline import Pipeline
from passerby.shf.cascade import Trees
from passerby.shf.features import BlockShfs
from passerby.training.cascades import samples, stages
from passerby.training.cascades.blocks import WINDOW, BlockSvm, block_features, block_shfs, linear_svm, of_four_cells
from passerby.training.corpus import Corpus, Example

BLOCKS = [
    of_four_cells(top, left, 16, 16) for top in range(0, WINDOW.height - 8, 8) for left in range(0, WINDOW.width - 8, 8)
]
SVM_COST = 0.01  # theirs
NEGATIVES_PER_ROUND, MINING_ROUNDS = 5000, 3
LOWEST_MARGIN = -1.0


def train(corpus: Corpus, seed: int) -> Model:
    random = np.random.default_rng(seed)
    people = stages.people_windows(corpus.training, random)
    others = samples.first_negatives(corpus.training, WINDOW, NEGATIVES_PER_ROUND, random)
    features = [descriptors(people), descriptors(others)]
    for _ in range(MINING_ROUNDS):
        features.append(descriptors(hard_negatives(corpus.training, features, NEGATIVES_PER_ROUND, random)))
    return stages.block_model("hog", *_fit(features), people)


def hard_negatives(
    examples: Sequence[Example], features: list[np.ndarray], wanted: int, random: np.random.Generator
) -> np.ndarray:
    """Windows that fool the SVM of these descriptors, of which the first array holds the people's."""
    return samples.negatives(examples, Pipeline(stages.scanner(*_fit(features))), WINDOW, wanted, 12, random)


def descriptors(integrals: np.ndarray) -> np.ndarray:
    """(windows, 3780)"""
    return np.hstack([block_features(integrals, block, rooted=False) for block in BLOCKS])


def _fit(features: list[np.ndarray]) -> tuple[Trees, BlockShfs]:
    """The SVM as a cascade that adds up its blocks and has one floor, at its end."""
    table, count = np.concatenate(features), len(BLOCKS)
    weights, bias = linear_svm(table, np.arange(len(table)) < len(features[0]), SVM_COST)
    svms = [BlockSvm(block, part, bias / count) for block, part in zip(BLOCKS, np.split(weights, count), strict=True)]
    floors = np.array([-np.inf] * (count - 1) + [LOWEST_MARGIN], np.float32)
    return Trees(
        np.zeros((count, 1), np.float32), np.zeros((count, 2), np.float32), np.ones(count, np.float32), floors, False
    ), block_shfs(svms)
