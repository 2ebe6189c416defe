"""`hog`: Dalal and Triggs 2005, one linear SVM on 105 blocks of 2x2 cells of 8x8 pixels."""

import numpy as np

from passerby.merging import Merge
from passerby.model_file import Model
from passerby.shf.cascade import Trees
from passerby.shf.features import BlockShfs
from passerby.training.cascades import samples, stages
from passerby.training.cascades.blocks import WINDOW, BlockSvm, block_features, block_shfs, linear_svm, of_four_cells
from passerby.training.corpus import Corpus

BLOCKS = [of_four_cells(top, left, 16, 16) for top in range(0, WINDOW.height - 8, 8) for left in range(0, WINDOW.width - 8, 8)]
SVM_COST = 0.01  # theirs
NEGATIVES_PER_ROUND, MINING_ROUNDS = 5000, 3
LOWEST_MARGIN = -1.0


def train(corpus: Corpus, seed: int) -> Model:
    random = np.random.default_rng(seed)
    people = stages.people_windows(corpus.training, random)
    features = [descriptors(people), descriptors(samples.first_negatives(corpus.training, WINDOW, NEGATIVES_PER_ROUND, random))]
    trees, shfs = _fit(features)
    for _ in range(MINING_ROUNDS):
        scan = stages.scanner(trees, shfs)
        hard = samples.negatives(corpus.training, lambda scene, scan=scan: Merge()(scan(scene)), WINDOW, NEGATIVES_PER_ROUND, 12, random)  # type: ignore[misc]
        features.append(descriptors(hard))
        trees, shfs = _fit(features)
    return stages.block_model("hog", trees, shfs, people)


def descriptors(integrals: np.ndarray) -> np.ndarray:
    """(windows, 3780)"""
    return np.hstack([block_features(integrals, block) for block in BLOCKS])


def _fit(features: list[np.ndarray]) -> tuple[Trees, BlockShfs]:
    """The SVM as a cascade that adds up its blocks and has one floor, at its end."""
    table, count = np.concatenate(features), len(BLOCKS)
    weights, bias = linear_svm(table, np.arange(len(table)) < len(features[0]), SVM_COST)
    svms = [BlockSvm(block, part, bias / count) for block, part in zip(BLOCKS, np.split(weights, count), strict=True)]
    floors = np.array([-np.inf] * (count - 1) + [LOWEST_MARGIN], np.float32)
    return Trees(np.zeros((count, 1), np.float32), np.zeros((count, 2), np.float32), np.ones(count, np.float32), floors, False), block_shfs(svms)
