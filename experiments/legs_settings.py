"""Recall at the leg paper's rate of false positives, under every setting that it leaves free. Give a training set."""

import itertools
from dataclasses import replace

from common import LEG_PAPER_RATE, arguments, own_width, print_rows

import passerby
from passerby.legs.hypotheses import LegProposer
from passerby.legs.polylines import LiPolylines
from passerby.legs.segments import Canny, ScaleSpace
from passerby.legs.symmetry import GreyHistogram, Symmetry, hog, lbp, sift
from passerby.pipeline import Reach

EDGE_THRESHOLDS = (20, 60, 120)
SHORTEST_PEOPLE = (1 / 8, 1 / 4, 1 / 2.5, 1 / 1.7)  # shares of the picture's side, which set the shortest segment
DESCRIPTORS = {f"grey, {bins} bins": GreyHistogram(bins) for bins in (4, 8, 32, 128)} | {
    "HOG": hog,
    "LBP": lbp,
    "SIFT": sift,
}


def rows(dataset):
    pictures = list(dataset.pictures())
    for low, share in itertools.product(EDGE_THRESHOLDS, SHORTEST_PEOPLE):
        proposer = LegProposer(ScaleSpace(LiPolylines(Canny(low, 2.5 * low)), person_pixels=96, shortest=20))
        scenes = [
            passerby.Detector(passerby.Pipeline(proposer, reach=Reach(share))).scene(pixels)[0] for pixels in pictures
        ]
        result = passerby.evaluate(
            dataset, detections=[proposer(scene) for scene in scenes], protocol=own_width(dataset)
        )
        recalls = []
        for descriptor in DESCRIPTORS.values():  # the curve runs through every symmetry threshold
            found = [
                passerby.Merge(0.5)(Symmetry(descriptor)(*pair)) for pair in zip(scenes, result.detections, strict=True)
            ]
            recalls.append(f"{replace(result, detections=found).curve.recall_at(LEG_PAPER_RATE):.1%}")
        yield f"{low}, {2.5 * low:g}", f"1/{1 / share:g}", *recalls


if __name__ == "__main__":
    print_rows(["Canny", "Shortest person", *DESCRIPTORS], rows(arguments(__doc__).dataset))
