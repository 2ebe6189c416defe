"""Leg paper, Figure 2: the vertical segments that each finder gives."""

from common import arguments, with_people
from matplotlib.figure import Figure

import passerby
from passerby.evaluation.plots import save_figure
from passerby.explanation.steps import draw_segments
from passerby.legs.kosecka_zhang import KoseckaZhang
from passerby.legs.polylines import LiPolylines
from passerby.legs.segments import ScaleSpace, lsd

if __name__ == "__main__":
    given = arguments(__doc__)
    scene = passerby.Detector("legs").scene(with_people(given.dataset, 1)[0])[0]
    figure = Figure((13, 5), layout="constrained")
    for axes, (title, finder) in zip(
        figure.subplots(1, 3),
        {"Kosecka and Zhang": KoseckaZhang(), "Li et al.": LiPolylines(), "LSD": lsd}.items(),
        strict=True,
    ):
        draw_segments(axes, scene, ScaleSpace(finder)(scene))
        axes.set(title=title, xticks=[], yticks=[])
    save_figure(figure, given.output / "legs_figure2.png")
