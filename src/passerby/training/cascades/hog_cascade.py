"""`hog-cascade`: Zhu et al. 2006, a cascade whose weak classifiers are SVMs on HOG blocks of any size."""

import numpy as np

from passerby.model_file import Model
from passerby.training.cascades import samples, stages
from passerby.training.cascades.blocks import (
    WINDOW,
    BlockSvm,
    block_features,
    block_shfs,
    linear_svm,
    of_four_cells,
    variable_size_rectangles,
)
from passerby.training.corpus import Corpus

RULES = stages.StageRules(least_detection=0.9975, most_stages=30, most_weak=60)
BLOCKS_TRIED = 59  # the best of these is among the best 5% of all, 19 times in 20
SVM_WINDOWS = 1500  # drawn by weight for each round
SVM_COST = 1.0


def train(corpus: Corpus, seed: int) -> Model:
    random = np.random.default_rng(seed)
    people = stages.people_windows(corpus.training, WINDOW, random)
    others = samples.first_negatives(corpus.training, WINDOW, stages.NEGATIVES_PER_STAGE, random)
    blocks = [of_four_cells(*rectangle) for rectangle in variable_size_rectangles()]

    def chooser(windows: np.ndarray, labels: np.ndarray) -> stages.Chooser[BlockSvm]:
        def choose(weights: np.ndarray) -> stages.Weak[BlockSvm]:
            drawn = np.r_[0, -1, random.choice(len(labels), SVM_WINDOWS, p=weights)]  # the ends hold one of each class
            tried = []
            for index in random.choice(len(blocks), BLOCKS_TRIED, replace=False):
                features = block_features(windows, blocks[index])
                svm = BlockSvm(blocks[index], *linear_svm(features[drawn], labels[drawn], SVM_COST))
                values = features @ svm.weights + np.float32(svm.bias)
                tried.append(stages.Weak(svm, values, stages.best_stump(values, labels, weights)))
            return min(tried, key=lambda weak: weak.stump.error)

        return choose

    trees, shfs = stages.train_stages(corpus.training, WINDOW, people, others, chooser, block_shfs, RULES, random)
    return stages.block_model("hog-cascade", WINDOW, trees, shfs, people)
