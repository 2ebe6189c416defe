"""SHF paper, Figure 1: SHFs that AdaBoost chose, beside the confidence map and a person of the dataset."""

from common import arguments
from matplotlib.figure import Figure

import passerby
from passerby.evaluation.plots import save_figure
from passerby.explanation.cascades import draw_confidence, draw_shfs
from passerby.shf.classifier import regions_around

if __name__ == "__main__":
    given = arguments(__doc__)
    classifier = passerby.Detector("shf-paper").pipeline.proposer.classifier
    sample = next(sample for sample in given.dataset.samples if not sample.ignored.all())
    left, top, step = regions_around(sample.xyxy[~sample.ignored], classifier.window, margin=0)[0]
    figure = Figure((11, 5), layout="constrained")
    person, confidence, features = figure.subplots(1, 3, width_ratios=(1, 1, 2))
    person.imshow(next(given.dataset.pictures([sample])))
    person.set(xlim=(left, left + step * classifier.window.width), ylim=(top + step * classifier.window.height, top))
    draw_confidence(confidence, classifier)
    draw_shfs(features, classifier)
    save_figure(figure, given.output / "shf_figure1.png")
