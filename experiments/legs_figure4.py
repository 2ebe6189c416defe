"""Leg paper, Figure 4: its boxes beside those of Dalal and Triggs's detector."""

from common import arguments, with_people
from matplotlib.figure import Figure

import passerby
from passerby.evaluation.plots import save_figure

if __name__ == "__main__":
    given = arguments(__doc__)
    pictures, figure = with_people(given.dataset, 4), Figure((12, 12), layout="constrained")
    for column, method in zip(
        figure.subplots(len(pictures), 3, squeeze=False).T, ("hog", "legs-paper", "legs"), strict=True
    ):
        detector = passerby.Detector(method)
        column[0].set_title(method)
        for axes, pixels in zip(column, pictures, strict=True):
            axes.imshow(passerby.draw(pixels, detector.detect(pixels)))
            axes.set(xticks=[], yticks=[])
    save_figure(figure, given.output / "legs_figure4.png")
