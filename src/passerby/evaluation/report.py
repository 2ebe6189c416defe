"""One self-contained page that compares evaluations: the table, the curves and the worst errors."""

import base64
import heapq
import io
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
import numpy as np
from PIL import Image
from PIL.Image import Resampling, Transform

from passerby import boxes
from passerby.datasets.dataset import Dataset
from passerby.evaluation.account import describe_detections, describe_labels
from passerby.evaluation.matching import FALSE_POSITIVE
from passerby.evaluation.plots import curves_figure
from passerby.evaluation.scoring import Evaluation
from passerby.files import replacing
from passerby.outputs.drawing import outline

GALLERY_SIZE = 16
TILE_WIDTH, TILE_HEIGHT, BOX_HEIGHT = 120, 180, 130
WRONG, MISSED = (255, 60, 60), (255, 210, 0)


@dataclass
class Mistake:
    sample: int
    xyxy: np.ndarray
    caption: str
    colour: tuple[int, int, int]
    picture: str = ""  # as a data URL, if the dataset has pictures


def write_report(evaluations: Sequence[Evaluation], dataset: Dataset, path: Path, ignore: Path | None = None) -> None:
    galleries = [
        {"Worst false positives": _false_positives(each), "Worst misses": _misses(each)} for each in evaluations
    ]
    _illustrate([mistake for gallery in galleries for mistakes in gallery.values() for mistake in mistakes], dataset)
    rows, curves = [each.summary() for each in evaluations], io.BytesIO()
    curves_figure(evaluations).savefig(curves, format="png", dpi=130)
    templates = jinja2.Environment(loader=jinja2.PackageLoader("passerby", "evaluation"), autoescape=True)
    page = templates.get_template("report.html").render(
        dataset=dataset,
        ignore=ignore,
        rows=rows,
        account=[describe_labels(rows[0]), *map(describe_detections, rows)],
        galleries=galleries,
        curves=_data_url(curves, "png"),
    )
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


def _false_positives(evaluation: Evaluation) -> list[Mistake]:
    """The most confident."""
    wrong = (
        (matched.found.scores[row], sample, row)
        for sample, matched in enumerate(evaluation.matches)
        for row in np.flatnonzero(matched.outcomes == FALSE_POSITIVE)[:GALLERY_SIZE]
    )
    return [
        Mistake(sample, evaluation.matches[sample].found.xyxy[row], f"score {score:.2f}", WRONG)
        for score, sample, row in heapq.nlargest(GALLERY_SIZE, wrong)
    ]


def _misses(evaluation: Evaluation) -> list[Mistake]:
    """The tallest of those not found at the threshold."""
    missed = []
    for sample, (found, targets, outcomes) in enumerate(evaluation.matches):
        taken = outcomes if evaluation.threshold is None else outcomes[found.scores >= evaluation.threshold]
        missed += [(boxes.heights(targets)[target], sample, target) for target in set(range(len(targets))) - set(taken)]
    return [
        Mistake(sample, evaluation.matches[sample].targets[target], f"{height:.0f} px tall", MISSED)
        for height, sample, target in heapq.nlargest(GALLERY_SIZE, missed)
    ]


def _illustrate(mistakes: list[Mistake], dataset: Dataset) -> None:
    by_sample = defaultdict(list)
    for mistake in mistakes:
        if dataset.samples[mistake.sample].path or dataset.samples[mistake.sample].embedded:
            by_sample[mistake.sample].append(mistake)
    order = sorted(by_sample)
    for sample, pixels in zip(order, dataset.pictures([dataset.samples[index] for index in order]), strict=True):
        for mistake in by_sample[sample]:
            encoded = io.BytesIO()
            Image.fromarray(_close_up(pixels, mistake)).save(encoded, "JPEG", quality=85)
            mistake.picture = _data_url(encoded, "jpeg")


def _close_up(pixels: np.ndarray, mistake: Mistake) -> np.ndarray:
    centre, size = boxes.centres(mistake.xyxy[None]), boxes.sizes(mistake.xyxy[None])
    scale, tile_size = BOX_HEIGHT / max(size[0, 1], 1), np.array([[TILE_WIDTH, TILE_HEIGHT]])
    view = boxes.from_centres(centre, tile_size / scale)[0].tolist()
    picture = Image.fromarray(pixels)
    tile = np.array(picture.transform((TILE_WIDTH, TILE_HEIGHT), Transform.EXTENT, view, Resampling.BILINEAR))
    outline(tile, boxes.from_centres(tile_size / 2, size * scale)[0].clip(-1, TILE_HEIGHT), mistake.colour, 2)
    return tile


def _data_url(content: io.BytesIO, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content.getvalue()).decode()}"
