"""LogitBoost over trees whose nodes are pair SHFs on the packed grid.

The paper picks its patches once, from the confidence map. Here each node picks its own: the patches that best tell
its windows apart, and for each a partner that is either as telling or the same channel elsewhere on the body.
"""

import numpy as np
from scipy.special import expit

from passerby.compiling import kernel
from passerby.progress import track
from passerby.shf.cascade import Trees
from passerby.shf.features import PackedShfs
from passerby.shf.grids import CHANNELS
from passerby.training.cascades.samples import score_windows

SAMPLES_PER_TREE = 8000
SCREENED = 1536  # values of a window that each node looks at
FINALISTS, LEADERS, PAIRS = 16, 4, 96
LEAST_SAMPLES = 8  # on each side of a threshold
# Windows that are already well classified sit out this many trees at a time.
TREES_PER_REVIEW, NEGLIGIBLE_SHARE = 32, 0.01
BIN_WIDTH, BINS = 4, 192  # for sums and differences of two bytes, -255 to 510


def boost_trees(
    people: np.ndarray, others: np.ndarray, count: int, depth: int, rate: float, random: np.random.Generator
) -> tuple[Trees, PackedShfs]:
    """A cascade without floors, whose sum estimates the log-odds of a person when both classes weigh the same."""
    windows = np.concatenate([people, others])
    values, labels = windows.reshape(len(windows), -1), np.arange(len(windows)) < len(people)
    weights = np.where(labels, 1, len(people) / len(others)).astype(np.float32)
    nodes, row_length = 2**depth - 1, windows[0, 0].size
    thresholds, leaves = np.zeros((count, nodes), np.float32), np.zeros((count, nodes + 1), np.float32)
    patches, signs = np.zeros((count, nodes, 2, 2), np.uint8), np.zeros((count, nodes), np.int8)

    def cascade(first: int, last: int, outputs: np.ndarray) -> tuple[Trees, PackedShfs]:
        slopes, floors = np.zeros(last - first, np.float32), np.full(last - first, -np.inf, np.float32)
        trees = Trees(thresholds[first:last], outputs, slopes, floors, staged=False)
        return trees, PackedShfs(patches[first:last].reshape(-1, 2, 2), signs[first:last].ravel())

    sums, leaf_numbers = np.zeros(len(windows), np.float32), np.arange(nodes + 1, dtype=np.float32)[None]
    for first in track(range(0, count, TREES_PER_REVIEW), "Boosting", -(-count // TREES_PER_REVIEW)):
        last = min(first + TREES_PER_REVIEW, count)
        active = _weighty(abs(weights * (labels - expit(sums, dtype=np.float64))))
        own_sums, own_labels, own_weights = sums[active], labels[active], weights[active]
        for tree in range(first, last):
            chances = expit(own_sums, dtype=np.float64)
            errors, curvatures = own_weights * (own_labels - chances), own_weights * chances * (1 - chances)
            drawn = active[_draw(abs(errors), random)]
            places, signs[tree], thresholds[tree] = _grow(values, labels, drawn, nodes, random)
            patches[tree] = np.stack(np.divmod(places, row_length), axis=-1)
            reached = score_windows(*cascade(tree, tree + 1, leaf_numbers), windows, active)[0].astype(np.intp)
            # A Newton step, from all the active windows and not only those that shaped the tree.
            damped = np.bincount(reached, curvatures, nodes + 1) + 0.003 * curvatures.sum() + 1e-9
            steps = np.bincount(reached, errors, nodes + 1) / damped
            leaves[tree] = (rate * steps.clip(-3, 3)).astype(np.float16)  # which halves the model file
            own_sums += leaves[tree, reached]
        sums += score_windows(*cascade(first, last, leaves[first:last]), windows)[0]
    return cascade(0, count, leaves)


def _weighty(errors: np.ndarray) -> np.ndarray:
    ordered = np.sort(errors)
    return np.flatnonzero(errors >= ordered[np.searchsorted(np.cumsum(ordered), NEGLIGIBLE_SHARE * ordered.sum())])


def _draw(weights: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Windows in proportion to their weights, evenly spaced, after which all count the same."""
    cumulative = np.cumsum(weights)
    marks = (np.arange(SAMPLES_PER_TREE) + random.random()) * cumulative[-1] / SAMPLES_PER_TREE
    return np.asarray(np.searchsorted(cumulative[:-1], marks))


def _grow(
    values: np.ndarray, labels: np.ndarray, drawn: np.ndarray, nodes: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each node's two places in a flattened window, its sign and its threshold."""
    places, signs, thresholds = np.zeros((nodes, 2), np.intp), np.zeros(nodes, np.int8), np.full(nodes, 255, np.float32)
    members, size = [drawn], values.shape[1]
    for node in range(nodes):
        rows = members[node]
        if len(rows) < 3 * LEAST_SAMPLES or labels[rows[0]] == labels[rows[-1]]:  # people come first
            members += [rows, rows[:0]]
            continue
        first = int(np.clip(random.integers(-SCREENED // 2, size), 0, max(0, size - SCREENED)))
        telling = _screen(values, labels, rows, rows[random.integers(len(rows))], first, min(size, first + SCREENED))
        finalists = np.argpartition(-abs(telling), FINALISTS)[:FINALISTS]
        directions, finalists = np.where(telling[finalists] > 0, 1, -1), finalists + first
        gains, _ = _best_splits(values, labels, rows, finalists, finalists, np.zeros(FINALISTS, np.int64))
        leaders, partners = np.argsort(-gains)[np.arange(PAIRS) % LEADERS], random.integers(FINALISTS, size=PAIRS)
        firsts, seconds, weights = finalists[leaders], finalists[partners], directions[leaders] * directions[partners]
        elsewhere = np.s_[PAIRS // 2 :]
        other_cells = random.integers(size // CHANNELS, size=PAIRS // 2)
        seconds[elsewhere] = other_cells * CHANNELS + firsts[elsewhere] % CHANNELS
        weights[elsewhere], weights[0] = -1, 0
        gains, cuts = _best_splits(values, labels, rows, firsts, seconds, weights)
        best = gains.argmax()
        places[node], signs[node], thresholds[node] = (firsts[best], seconds[best]), weights[best], cuts[best]
        above = values[rows, firsts[best]] + weights[best] * values[rows, seconds[best]] > cuts[best]
        members += [rows[~above], rows[above]]
    return places, signs, thresholds


@kernel
def _screen(values: np.ndarray, labels: np.ndarray, rows: np.ndarray, pivot: int, first: int, last: int) -> np.ndarray:
    """How well each value, cut where the pivot has it, parts the classes: a z-score, above 0 if people are higher."""
    above, cuts = np.zeros((2, last - first), np.int16), values[pivot, first:last]
    for row in rows:
        counts, window = above[int(labels[row])], values[row, first:last]
        for index in range(len(cuts)):
            counts[index] += window[index] > cuts[index]
    share, telling = labels[rows].mean(), np.empty(len(cuts), np.float32)
    for index in range(len(cuts)):
        both = above[0, index] + above[1, index]
        deviation = np.sqrt(both * (len(rows) - both) + LEAST_SAMPLES * len(rows))
        telling[index] = (above[1, index] - share * both) / deviation
    return telling


@kernel
def _best_splits(
    values: np.ndarray, labels: np.ndarray, rows: np.ndarray, firsts: np.ndarray, seconds: np.ndarray, signs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each candidate SHF, the fall in squared error at its best threshold, and that threshold."""
    histograms = np.zeros((2, len(firsts), BINS), np.int16)
    for row in rows:
        counts, window = histograms[int(labels[row])], values[row]
        for shf in range(len(firsts)):
            value = window[np.uint64(firsts[shf])] + signs[shf] * window[np.uint64(seconds[shf])]
            counts[shf, np.uint64(value + 256) // np.uint64(BIN_WIDTH)] += 1
    share, gains, cuts = labels[rows].mean(), np.zeros(len(firsts)), np.full(len(firsts), 510)
    for shf in range(len(firsts)):
        people = below = 0
        for step in range(BINS):
            people += histograms[1, shf, step]
            below += histograms[0, shf, step] + histograms[1, shf, step]
            if LEAST_SAMPLES <= below <= len(rows) - LEAST_SAMPLES:
                gain = (people - share * below) ** 2 / (below * (len(rows) - below))
                if gain > gains[shf]:
                    gains[shf], cuts[shf] = gain, (step + 1) * BIN_WIDTH - 257
    return gains, cuts
