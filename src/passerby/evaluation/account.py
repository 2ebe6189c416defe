"""What an evaluation matched and what it left out, as numbers and in words."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from passerby.datasets.dataset import Dataset, Sample
from passerby.datasets.names import some
from passerby.datasets.results import LinedUp
from passerby.detections import Detections
from passerby.evaluation.matching import DISCARDED, Matched

MOST_CLASSES_SHOWN = 6
LABEL_CAUSES = {
    "ignore_regions": "ignore regions",
    "outside_protocol": "people outside the protocol's ranges",
    "pictures": "pictures of another split or without labels",
}
DETECTION_CAUSES = {
    "outside_protocol": "outside the protocol's ranges",
    "on_ignore_regions": "on ignore regions",
    "of_other_categories": "of other categories",
    "on_unscored_pictures": "on pictures that are not scored",
    "on_unknown_pictures": "on pictures that the dataset lacks",
}


def account_of_labels(samples: Sequence[Sample], dataset: Dataset | None, targets: int) -> dict[str, Any]:
    """dataset: where the samples came from, if from one."""
    people = Counter(mark.kind for sample in samples for mark in sample.marks if mark.is_person)
    not_targets = sum(len(sample.ignored) for sample in samples) - targets
    # A MOTChallenge protocol takes for targets some who are otherwise too hidden.
    regions = min(sum(int(sample.ignored.sum()) for sample in samples), not_targets)
    return {
        "layout": dataset.layout if dataset else None,
        "split": dataset.split if dataset else None,
        "people": dict(people.most_common()),
        "other_classes": dict(dataset.other_classes) if dataset else {},
        "left_out": {
            "ignore_regions": regions,
            "outside_protocol": not_targets - regions,
            "pictures": len(dataset.other_pictures) if dataset else 0,
        },
    }


def account_of_detections(
    detections: Sequence[Detections], matches: Sequence[Matched], results: LinedUp | None
) -> dict[str, Any]:
    """results: where the detections came from, if from a file."""
    counted = sum(len(matched.found) for matched in matches)
    discarded = sum(int((matched.outcomes == DISCARDED).sum()) for matched in matches)
    left_out = {"outside_protocol": sum(map(len, detections)) - counted, "on_ignore_regions": discarded}
    return {
        "scored": counted - discarded,
        "pictures": results.pictures if results else len(detections),
        "categories": results.categories if results else [],
        "left_out": dict.fromkeys(DETECTION_CAUSES, 0) | left_out | dict(results.left_out if results else {}),
    }


def describe_labels(summary: Mapping[str, Any]) -> str:
    """From `Evaluation.summary`."""
    labels = summary["labels"]
    split = f", split {labels['split']}" if labels["split"] else ""
    people = f"; people are {_by_class(labels['people'])}" if labels["people"] else ""
    causes = _causes(labels["left_out"], LABEL_CAUSES)
    if labels["other_classes"]:
        causes.append(f"the classes {_by_class(labels['other_classes'])}")
    return f"Read as {labels['layout']}{split}{people}.{_left_out(causes)}"


def describe_detections(summary: Mapping[str, Any]) -> str:
    found = summary["detections"]
    category = f" of category {some(found['categories'])}" if found["categories"] else ""
    where = f"for {found['pictures']} of the {summary['pictures']} pictures"
    causes = _causes(found["left_out"], DETECTION_CAUSES)
    return f"{summary['method']}: scored {found['scored']} boxes{category}, {where}.{_left_out(causes)}"


def _by_class(counts: Mapping[str, int]) -> str:
    return some((f"{name} ({count})" for name, count in counts.items()), MOST_CLASSES_SHOWN)


def _causes(counts: Mapping[str, int], wording: Mapping[str, str]) -> list[str]:
    return [f"{words} ({counts[cause]})" for cause, words in wording.items() if counts.get(cause)]


def _left_out(causes: list[str]) -> str:
    return f" Left out: {'; '.join(causes)}." if causes else ""
