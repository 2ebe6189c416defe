"""The standard cascade (section 2.4): AdaBoost stages, each trained on what the earlier ones let through."""

import math
from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from passerby import boxes
from passerby.model_file import Model
from passerby.progress import inform
from passerby.shf.cascade import Trees
from passerby.shf.classifier import Classifier, fixed_aspect
from passerby.shf.features import SvmShfs
from passerby.shf.parts import SlidingWindows
from passerby.shf.search import Window
from passerby.shf.storage import to_model
from passerby.training.cascades import samples
from passerby.training.corpus import Example

Feature = TypeVar("Feature")
Form = TypeVar("Form", bound=SvmShfs)

MOST_FALSE_POSITIVES = 0.7  # of a stage
MOST_PEOPLE, NEGATIVES_PER_STAGE = 2500, 3000
SCALES_PER_OCTAVE, STRIDE_PIXELS = 6, 8
ASPECT = 0.36  # of the boxes: the median of people's widths over their heights


class Stump(NamedTuple):
    """Says "person" above its threshold."""

    threshold: float
    error: float


class Weak(NamedTuple, Generic[Feature]):
    feature: Feature
    values: np.ndarray  # for each window
    stump: Stump


Chooser = Callable[[np.ndarray], Weak[Feature]]
"""From the windows' weights to the weak classifier of least error."""


class StageRules(NamedTuple):
    least_detection: float
    most_stages: int
    most_weak: int  # in a stage


def best_stump(values: np.ndarray, labels: np.ndarray, weights: np.ndarray, order: np.ndarray | None = None) -> Stump:
    """The threshold that misclassifies the least weight. `order` sorts the values, if that is known."""
    order = np.argsort(values) if order is None else order
    ordered = values[order]
    errors = weights[~labels].sum() + np.cumsum(np.where(labels, weights, -weights)[order])[:-1]
    errors[ordered[1:] - ordered[:-1] <= 1e-6 * abs(ordered[1:])] = np.inf  # no threshold parts equal values
    best = errors.argmin()
    return Stump(float(ordered[best] + ordered[best + 1]) / 2, float(min(errors[best], 0.5)))


def least_error_chooser(table: np.ndarray, labels: np.ndarray) -> Chooser[int]:
    """Chooses among fixed features, each a row of values for the windows."""
    orders = np.argsort(table, axis=1)

    def choose(weights: np.ndarray) -> Weak[int]:
        stumps = [best_stump(row, labels, weights, order) for row, order in zip(table, orders, strict=True)]
        index = int(np.argmin([stump.error for stump in stumps]))
        return Weak(index, table[index], stumps[index])

    return choose


def labelled(people: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All the windows, and which of them are people."""
    return np.concatenate([people, others]), np.arange(len(people) + len(others)) < len(people)


def balanced_weights(labels: np.ndarray) -> np.ndarray:
    return np.asarray(np.where(labels, 0.5 / labels.sum(), 0.5 / (~labels).sum()))


def boost_stage(
    choose: Chooser[Feature], labels: np.ndarray, rules: StageRules
) -> tuple[list[tuple[Feature, float, float]], float, float]:
    """Add weak classifiers until the stage meets its rates.

    Gives each one's feature, threshold and vote; the stage's floor; and its false positive rate.
    """
    weights, sums, stage = balanced_weights(labels), np.zeros(len(labels)), []
    while True:
        feature, values, (threshold, error) = choose(weights)
        vote = 0.5 * math.log((1 - error) / max(error, 1e-4))
        says = np.where(values > threshold, vote, -vote)
        sums += says
        weights *= np.exp(np.where(labels, -says, says))
        weights /= weights.sum()
        stage.append((feature, threshold, vote))
        floor = float(np.quantile(sums[labels], 1 - rules.least_detection, method="lower")) - 1e-4
        false_positives = float((sums[~labels] >= floor).mean())
        if false_positives <= MOST_FALSE_POSITIVES or len(stage) == rules.most_weak:
            return stage, floor, false_positives


def people_windows(examples: Sequence[Example], window: Window, random: np.random.Generator) -> np.ndarray:
    """The authors' upright people and their mirror images, or the teacher's where there are no others."""
    chosen = [samples.upright(example) for example in examples]
    by_authors = [which[which < example.by_authors] for which, example in zip(chosen, examples, strict=True)]
    chosen = by_authors if sum(map(len, by_authors)) >= samples.FEWEST_PEOPLE else chosen
    share = MOST_PEOPLE / 2 / max(1, sum(map(len, chosen)))
    chosen = [which[random.random(len(which)) < share] for which in chosen]
    return samples.positives(examples, chosen, window, samples.Jitter(0.02, 0.03), 2, random).windows


def weighted_sum(slopes: np.ndarray, floors: np.ndarray) -> Trees:
    """A cascade that adds up this much of each SHF's value, and drops a window whose total falls below a floor."""
    thresholds, leaves = np.zeros((len(slopes), 1), np.float32), np.zeros((len(slopes), 2), np.float32)
    return Trees(thresholds, leaves, slopes.astype(np.float32), floors.astype(np.float32), staged=False)


def followed_by(first: Trees, second: Trees) -> Trees:
    return first._replace(
        thresholds=np.concatenate([first.thresholds, second.thresholds]),
        leaves=np.concatenate([first.leaves, second.leaves]),
        slopes=np.concatenate([first.slopes, second.slopes]),
        floors=np.concatenate([first.floors, second.floors]),
    )


def scanner(window: Window, trees: Trees, shfs: SvmShfs) -> SlidingWindows:
    classifier = Classifier(window, trees, shfs, fixed_aspect(boxes.PEDESTRIAN_ASPECT))
    return SlidingWindows(classifier, SCALES_PER_OCTAVE, STRIDE_PIXELS // window.cell)


def train_stages(
    examples: Sequence[Example],
    window: Window,
    people: np.ndarray,
    others: np.ndarray,
    chooser: Callable[[np.ndarray, np.ndarray], Chooser[Feature]],
    assemble: Callable[[list[Feature]], Form],
    rules: StageRules,
    random: np.random.Generator,
) -> tuple[Trees, Form]:
    """Stages are added until the pictures hold too few false positives, or a stage cannot meet its rates."""
    weak: list[tuple[Feature, float, float]] = []
    floors: list[float] = []
    for number in range(1, rules.most_stages + 1):
        windows, labels = labelled(people, others)
        stage, floor, false_positives = boost_stage(chooser(windows, labels), labels, rules)
        inform(f"Stage {number}: {len(stage)} weak classifiers pass {false_positives:.0%} of {len(others)} negatives")
        weak, floors = weak + stage, floors + [-np.inf] * (len(stage) - 1) + [floor]
        features, thresholds, votes = zip(*weak, strict=True)
        cuts, leaves = np.array(thresholds, np.float32)[:, None], np.outer(votes, (-1, 1)).astype(np.float32)
        trees = Trees(cuts, leaves, np.zeros(len(weak), np.float32), np.array(floors, np.float32), staged=True)
        shfs = assemble(list(features))
        if false_positives > MOST_FALSE_POSITIVES or number == rules.most_stages:
            break
        people, others = (part[samples.score_windows(trees, shfs, part)[1] == len(weak)] for part in (people, others))
        find = samples.shuffled(scanner(window, trees, shfs), random)
        mined = samples.negatives(examples, find, window, NEGATIVES_PER_STAGE - len(others), 6, random)
        others = np.concatenate([others, mined])
        if len(others) < NEGATIVES_PER_STAGE / 10:
            break
    return trees, shfs


def block_model(
    method: str,
    window: Window,
    trees: Trees,
    shfs: SvmShfs,
    people: np.ndarray,
    confidence_map: np.ndarray | None = None,
) -> Model:
    """Scores are centred on the weaker training people, so that they spread over 0..1."""
    sums, depths = samples.score_windows(trees, shfs, people)
    sums = sums[depths == depths.max()]
    centre, spread = float(np.quantile(sums, 0.1)), float(sums.std()) + 1e-3
    classifier = Classifier(window, trees, shfs, fixed_aspect(ASPECT), centre, spread, confidence_map)
    return to_model(method, SlidingWindows(classifier, SCALES_PER_OCTAVE, STRIDE_PIXELS // window.cell))
