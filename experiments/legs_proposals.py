"""How many people the proposals cover, beside as many boxes on a plain grid; and what knees gain."""

import itertools
from dataclasses import replace

import numpy as np
from common import arguments, coverage, print_rows

import passerby
from passerby import boxes
from passerby.legs.polylines import LiPolylines
from passerby.legs.segments import lsd

SCALE_STEP = 1.3


def plain_grid(scene, count, aspect, stride_growth):
    """At most `count` boxes over the same sizes. The stride grows as the height to the power `stride_growth`."""
    heights = scene.min_height * SCALE_STEP ** np.arange(
        0.5, np.log(scene.height / scene.min_height) / np.log(SCALE_STEP) + 0.5
    )
    for density in 0.05 * 1.02 ** np.arange(250):
        strides = density * heights[:1] * (heights / heights[:1]) ** stride_growth
        shapes = [
            (int((scene.width - aspect * height) / stride) + 1, int(max(0, scene.height - height) / (1.6 * stride)) + 1)
            for height, stride in zip(heights, strides, strict=True)
        ]
        if sum(abs(columns) * rows for columns, rows in shapes) <= count:
            break
    found = [np.empty((0, 4))]
    for height, stride, (columns, rows) in zip(heights, strides, shapes, strict=True):
        offsets = np.reshape(
            list(itertools.product(np.arange(columns) - (columns - 1) / 2, np.arange(rows) - (rows - 1) / 2)), (-1, 2)
        )
        found.append(
            boxes.from_centres(
                offsets * (stride, 1.6 * stride) + (scene.width / 2, scene.height / 2),
                np.array([[aspect * height, height]]),
            )
        )
    return np.concatenate(found)


def rows(dataset):
    detector = passerby.Detector("legs")
    legs, agreement = detector.pipeline.proposer, detector.pipeline.verifiers[0]
    scenes = [detector.scene(pixels)[0] for pixels in dataset.pictures()]

    def row(name, proposals):
        shares = (f"{coverage(dataset, proposals, overlap):.1%}" for overlap in (0.5, 0.7))
        return name, f"{np.mean([len(xyxy) for xyxy in proposals]):.0f}", *shares

    def pooled(proposer):
        return [agreement(scene, proposer(scene)).xyxy for scene in scenes]

    shipped = pooled(legs)
    for most in (agreement.most, 200):
        yield row("`legs`", best := [xyxy[:most] for xyxy in shipped])
        for name, growth in (("Plain grid", 1), ("Grid that favours tall boxes", 0.5)):
            yield row(
                name,
                [plain_grid(scene, len(xyxy), legs.aspect, growth) for scene, xyxy in zip(scenes, best, strict=True)],
            )
    yield row("`legs` with the paper's widths", pooled(replace(legs, aspect=None)))
    yield row("`legs` with LSD", pooled(replace(legs, segments=replace(legs.segments, finder=lsd))))
    li = replace(legs, segments=replace(legs.segments, finder=LiPolylines(legs.segments.finder.edges)))
    for name, proposer in (("Li's segments, not pooled", li), ("The same with knees", replace(li, knees=True))):
        yield row(name, [proposer(scene).xyxy for scene in scenes])


if __name__ == "__main__":
    print_rows(
        ["Proposals", "Boxes a picture", "People covered at overlap 0.5", "At 0.7"], rows(arguments(__doc__).dataset)
    )
