"""`shf-paper`: Li et al.'s method with their own settings, a function for each of its steps."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from passerby import boxes
from passerby.errors import InputError
from passerby.model_file import Model
from passerby.pipeline import Pipeline
from passerby.progress import track
from passerby.shf.cascade import Trees
from passerby.shf.features import PATCHES, CellShfs
from passerby.shf.grids import PACKED_CELL
from passerby.shf.parts import Shortlist
from passerby.shf.search import Window
from passerby.training.cascades import samples, stages
from passerby.training.cascades.blocks import each_alone, linear_svm
from passerby.training.cascades.patches import (
    Patch,
    PatchSvm,
    cell_shfs,
    least_squares_margins,
    margins,
    patch_svm,
    variable_size_patches,
)
from passerby.training.corpus import Corpus, Example

WINDOW = Window(64, 128, 96.0, PACKED_CELL, pooled=True)
WHOLE = Patch(0, 0, WINDOW.height // PACKED_CELL, WINDOW.width // PACKED_CELL)
SELECTED = 410  # section 2.1
FROM_TOP, FROM_BOTTOM = 22, 14  # section 2.3
SHF_COUNT = 193  # section 2.4
RULES = stages.StageRules(least_detection=0.98, most_stages=16, most_weak=40)  # 16 stages pass under 1e-4 of windows

# The paper leaves the rest open; docs/papers.md says how each was chosen.
LONGEST_LOCAL_SIDE = 8  # cells
MOST_OVERLAP = 0.5  # of two key patches
RANDOM_NEGATIVES, NEGATIVES_PER_ROUND, MINING_ROUNDS = 2000, 5000, 3
LOWEST_HARD_MARGIN = -0.8
RANKING_COST = 0.1
RANKING_WEIGHT = 1000  # so that the stages' votes, which are in the same sum, only break ties


class Shfs(NamedTuple):
    patches: np.ndarray  # (n, 3)
    confidences: np.ndarray  # (n, 3); a pair's third is 0

    def take(self, which: np.ndarray | list[int]) -> "Shfs":
        return Shfs(self.patches[which], self.confidences[which])


def train(corpus: Corpus, seed: int, *, signs: bool = False) -> Model:
    """signs: whether a patch gives its SVM's sign and not its margin. The paper allows both readings."""
    random, examples = np.random.default_rng(seed), corpus.training
    people = stages.people_windows(examples, WINDOW, random)
    easy = samples.first_negatives(examples, WINDOW, RANDOM_NEGATIVES, random)
    windows, labels = stages.labelled(people, bootstrapping(examples, people, easy, random))

    patches = variable_size_patches()
    errors = weak_classifier_learning(windows, labels, patches)
    confidence = confidence_map(patches, errors)
    top, bottom = key_patches(weak_classifier_selection(patches, errors))

    svms = [patch_svm(windows, labels, patch) for patch in top + bottom]
    every = spatial_haar_like_features(len(top), [patch_confidence(confidence, svm.patch) for svm in svms])
    results = classification_results(windows, svms, signs)
    kept = every.take(clustering(shf_values(every, results), labels))
    trees, shfs = with_ranking(*cascade(examples, people, easy, svms, kept, signs, random), results, labels)
    return stages.block_model("shf-paper", WINDOW, trees, shfs, people, confidence.astype(np.float32))


def bootstrapping(
    examples: Sequence[Example], people: np.ndarray, others: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """`others`, and in each round the windows that come close to fooling an SVM on the whole window."""
    margin_alone = stages.weighted_sum(np.ones(1), np.array([LOWEST_HARD_MARGIN]))
    for _ in range(MINING_ROUNDS):
        svm = patch_svm(*stages.labelled(people, others), WHOLE)
        shf = cell_shfs([svm], *each_alone(1), signs=False)
        find = Pipeline(stages.scanner(WINDOW, margin_alone, shf), [Shortlist(24, 0.5)])
        others = np.concatenate([others, samples.negatives(examples, find, WINDOW, NEGATIVES_PER_ROUND, 12, random)])
    return others


def weak_classifier_learning(windows: np.ndarray, labels: np.ndarray, patches: Sequence[Patch]) -> np.ndarray:
    """Section 2.1: the error of a linear SVM for each patch."""
    outputs = track(least_squares_margins(windows, labels, patches), "Training patch SVMs", len(patches))
    weights = stages.balanced_weights(labels)
    return np.array([stages.best_stump(row, labels, weights).error for row in outputs])


def weak_classifier_selection(patches: Sequence[Patch], errors: np.ndarray) -> list[Patch]:
    """Section 2.1: the 410 most accurate, best first, of the patches that are local."""
    best_first = (patches[index] for index in np.argsort(errors, kind="stable"))
    return [patch for patch in best_first if is_local(patch)][:SELECTED]


def is_local(patch: Patch) -> bool:
    """Without a limit, the most accurate patches are all nearly the whole window."""
    return max(patch.rows, patch.columns) <= LONGEST_LOCAL_SIDE


def confidence_map(patches: Sequence[Patch], errors: np.ndarray) -> np.ndarray:
    """Section 2.2: for each cell, the mean accuracy of the weak classifiers that cover it."""
    accuracies, counts = np.zeros((2, WHOLE.rows, WHOLE.columns))
    for patch, error in zip(patches, errors, strict=True):
        accuracies[patch.cells] += 1 - error
        counts[patch.cells] += 1
    return np.asarray(accuracies / np.maximum(counts, 1))


def patch_confidence(confidence: np.ndarray, patch: Patch) -> float:
    """Section 2.3: the sum of the confidences of the patch's cells."""
    return float(confidence[patch.cells].sum())


def key_patches(best_first: Sequence[Patch]) -> tuple[list[Patch], list[Patch]]:
    """Section 2.3: the 22 best of the top region and the 14 best of the bottom one, by where their centres lie."""

    def in_top(patch: Patch) -> bool:
        return patch.top + patch.rows / 2 < WHOLE.rows / 2

    top = _distinct([patch for patch in best_first if in_top(patch)], FROM_TOP)
    bottom = _distinct([patch for patch in best_first if not in_top(patch)], FROM_BOTTOM)
    if not top or not bottom:
        raise InputError(
            "the best patches all lie in one half of the window, so no SHF can span both; use more varied pictures"
        )
    return top, bottom


def _distinct(best_first: Sequence[Patch], count: int) -> list[Patch]:
    """Passes over near copies of a better patch, unless too few others are left."""
    corners = [(left, top, left + columns, top + rows) for top, left, rows, columns in best_first]
    xyxy = np.array(corners, float).reshape(-1, 4)
    near_copies = boxes.overlaps(xyxy, xyxy) > MOST_OVERLAP
    distinct: list[int] = []
    for index in range(len(best_first)):
        if not near_copies[index, distinct].any():
            distinct.append(index)
    rest = [index for index in range(len(best_first)) if index not in distinct]
    return [best_first[index] for index in (distinct + rest)[:count]]


def spatial_haar_like_features(tops: int, confidences: Sequence[float]) -> Shfs:
    """Section 2.3: every pair and triplet with a patch in each region. The first `tops` patches are the top's."""
    groups = [
        group
        for size in (2, PATCHES)
        for group in itertools.combinations(range(len(confidences)), size)
        if group[0] < tops <= group[-1]
    ]
    patches = np.array([(*group, 0)[:PATCHES] for group in groups])
    used = np.arange(PATCHES) < np.array([len(group) for group in groups])[:, None]
    return Shfs(patches, np.array(confidences)[patches] * used)


def classification_results(windows: np.ndarray, svms: Sequence[PatchSvm], signs: bool) -> np.ndarray:
    """Section 2.3: (patches, windows), what each patch's SVM says of each window."""
    results = np.array([margins(windows, svm) for svm in svms])
    return np.sign(results) if signs else results


def shf_values(shfs: Shfs, results: np.ndarray) -> np.ndarray:
    """Section 2.3's formula: (shfs, windows), the sum over an SHF's patches of confidence times result."""
    confidences = shfs.confidences.astype(np.float32)
    return np.asarray(sum(confidences[:, [part]] * results[shfs.patches[:, part]] for part in range(PATCHES)))


def clustering(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Section 2.4 only names this step. Here: the best of each of 193 clusters that vary alike within a class."""
    weights = stages.balanced_weights(labels)
    errors = np.array([stages.best_stump(row, labels, weights).error for row in values])
    deviations = np.hstack(
        [part - part.mean(axis=1, keepdims=True) for part in (values[:, labels], values[:, ~labels])]
    )
    deviations /= np.linalg.norm(deviations, axis=1, keepdims=True) + 1e-9
    distances = np.sqrt(np.maximum(2 - 2 * deviations @ deviations.T, 0))
    clusters = fcluster(linkage(squareform(distances, checks=False), "ward"), SHF_COUNT, "maxclust")
    order = np.argsort(errors, kind="stable")
    return np.sort(order[np.unique(clusters[order], return_index=True)[1]])


def cascade(
    examples: Sequence[Example],
    people: np.ndarray,
    others: np.ndarray,
    svms: Sequence[PatchSvm],
    shfs: Shfs,
    signs: bool,
    random: np.random.Generator,
) -> tuple[Trees, CellShfs]:
    """Section 2.4: AdaBoost stages, whose weak classifiers are thresholds on these SHFs."""
    # As with Haar-like features, a threshold may face either way; without that, boosting stalls on such similar SHFs.
    pool = Shfs(np.tile(shfs.patches, (2, 1)), np.vstack([shfs.confidences, -shfs.confidences]))

    def chooser(windows: np.ndarray, labels: np.ndarray) -> stages.Chooser[int]:
        return stages.least_error_chooser(shf_values(pool, classification_results(windows, svms, signs)), labels)

    def assemble(chosen: list[int]) -> CellShfs:
        return cell_shfs(svms, *pool.take(chosen), signs=signs)

    return stages.train_stages(examples, WINDOW, people, others, chooser, assemble, RULES, random)


def with_ranking(trees: Trees, shfs: CellShfs, results: np.ndarray, labels: np.ndarray) -> tuple[Trees, CellShfs]:
    """The paper's cascade says only yes or no. To score those who pass, this adds an SVM on the patches' results."""
    weights = RANKING_WEIGHT * linear_svm(results.T, labels, RANKING_COST)[0]
    ranking = stages.weighted_sum(weights, floors=np.full(len(weights), -np.inf))
    patches, confidences = each_alone(len(weights))
    shfs = shfs._replace(
        patches=np.vstack([shfs.patches, patches]), confidences=np.vstack([shfs.confidences, confidences])
    )
    return stages.followed_by(trees, ranking), shfs
