"""`hog`: Dalal and Triggs 2005, one linear SVM on 105 blocks of 2x2 cells of 8x8 pixels."""

import numpy as np

from passerby.model_file import Model
from passerby.pipeline import Pipeline
from passerby.shf.cascade import Trees
from passerby.shf.features import BlockShfs
from passerby.training.cascades import samples, stages
from passerby.training.cascades.blocks import WINDOW, BlockSvm, block_features, block_shfs, linear_svm, of_four_cells
from passerby.training.corpus import Corpus

BLOCKS = [
    of_four_cells(top, left, 16, 16) for top in range(0, WINDOW.height - 8, 8) for left in range(0, WINDOW.width - 8, 8)
]
SVM_COST = 0.01  # theirs
NEGATIVES_PER_ROUND, MINING_ROUNDS = 5000, 3
LOWEST_MARGIN, FLOOR_SLACK = -1.0, 0.01


def train(corpus: Corpus, seed: int) -> Model:
    random = np.random.default_rng(seed)
    people = stages.people_windows(corpus.training, WINDOW, random)
    others = samples.first_negatives(corpus.training, WINDOW, NEGATIVES_PER_ROUND, random)
    features = [descriptors(people), descriptors(others)]
    for _ in range(MINING_ROUNDS):
        find = Pipeline(stages.scanner(WINDOW, *_fit(features)))
        features.append(descriptors(samples.negatives(corpus.training, find, WINDOW, NEGATIVES_PER_ROUND, 12, random)))
    return stages.block_model("hog", WINDOW, *_fit(features), people)


def descriptors(integrals: np.ndarray) -> np.ndarray:
    """(windows, 3780)"""
    return np.hstack([block_features(integrals, block) for block in BLOCKS])


def _fit(features: list[np.ndarray]) -> tuple[Trees, BlockShfs]:
    """The SVM as a cascade that adds up its blocks, the most telling first.

    The first two arrays of `features` hold people and random windows.
    The sum is given up once it lies below that of every training person whom the SVM finds, which is most of the speed.
    """
    table, count = np.concatenate(features), len(BLOCKS)
    is_person = np.arange(len(table)) < len(features[0])
    weights, bias = linear_svm(table, is_person, SVM_COST)
    weights = weights.reshape(count, -1)
    people, background = (np.einsum("wbv,bv->wb", part.reshape(len(part), count, -1), weights) for part in features[:2])
    order = np.argsort(background.mean(axis=0) - people.mean(axis=0))
    sums = np.cumsum(people[:, order] + bias / count, axis=1)
    floors = sums[sums[:, -1] >= min(0, np.median(sums[:, -1]))].min(axis=0).astype(np.float32) - FLOOR_SLACK
    floors[-1] = LOWEST_MARGIN
    svms = [BlockSvm(BLOCKS[index], weights[index], bias / count) for index in order]
    return stages.weighted_sum(np.ones(count), floors), block_shfs(svms)
