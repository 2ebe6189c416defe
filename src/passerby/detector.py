"""The library's front door: a pipeline with the user's settings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from passerby import boxes
from passerby.detections import Detections
from passerby.errors import InputError
from passerby.methods import DEFAULT_METHOD, arrange
from passerby.model_file import Model
from passerby.pipeline import Pipeline
from passerby.scene import Scene, available_cores
from passerby.sources.frame import Frame
from passerby.sources.pictures import PictureLike, open_picture

MOST_DEFAULT_THREADS = 4  # a picture is a few milliseconds of work, too little to share among more
# A person of `min_height` may get a somewhat shorter box, so only boxes well below it are dropped.
SHORTEST_SHARE = 2 / 3


@dataclass(frozen=True, init=False, eq=False)
class Detector:
    """Finds people. It is immutable, picklable and safe to share between threads.

    method: a method's name, a model file, a trained model or a `Pipeline`.
    min_height: the shortest person to look for, in pixels. The default scales with the picture.
    threshold: the lowest score to report. The default is the model's own; 0.0 is for curves.
    threads: how many work on one picture. Results do not depend on it.
    providers: ONNX Runtime's execution providers for the networks, such as ["CUDAExecutionProvider"].
    """

    name: str
    pipeline: Pipeline = field(repr=False)
    min_height: float | None
    threshold: float
    threads: int

    def __init__(
        self,
        method: str | Path | Model | Pipeline = DEFAULT_METHOD,
        *,
        min_height: float | None = None,
        threshold: float | None = None,
        threads: int | None = None,
        providers: Sequence[str] | None = None,
    ) -> None:
        if min_height is not None and not 0 < min_height < math.inf:
            raise InputError(f"min_height must be a number of pixels above 0, not {min_height}")
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f"threshold must be from 0 to 1, not {threshold}")
        if threads is not None and threads < 1:
            raise InputError(f"threads must be 1 or more, not {threads}")
        pipeline = method if isinstance(method, Pipeline) else arrange(method)
        if providers:
            from passerby.net.arrangement import with_providers

            pipeline = with_providers(pipeline, tuple(providers))
        vars(self).update(
            name=Path(method).name if isinstance(method, str | Path) else getattr(method, "method", "pipeline"),
            pipeline=pipeline,
            min_height=min_height,
            threshold=pipeline.threshold if threshold is None else threshold,
            threads=threads or min(available_cores(), MOST_DEFAULT_THREADS),
        )

    def with_settings(
        self, *, threshold: float | None = None, threads: int | None = None, detail: float = 1.0
    ) -> "Detector":
        """A detector like this one, without loading its model again.

        detail: divides the default `min_height`. One that was given stays.
        """
        if not 0 < detail < math.inf:
            raise InputError(f"detail must be above 0, not {detail}")
        pipeline = replace(self.pipeline, reach=self.pipeline.reach.finer(detail))
        threshold = self.threshold if threshold is None else threshold
        changed = Detector(pipeline, min_height=self.min_height, threshold=threshold, threads=threads or self.threads)
        vars(changed)["name"] = self.name
        return changed

    def with_pipeline(self, pipeline: Pipeline) -> "Detector":
        """A detector with these settings and other parts."""
        return Detector(pipeline, min_height=self.min_height, threshold=self.threshold, threads=self.threads)

    def detect(self, picture: PictureLike | Frame, *, bgr: bool = False) -> Detections:
        """The people in a path, a PIL image, a `Frame`, or an array that is RGB unless `bgr` is set."""
        scene, (width, height) = self.scene(picture, bgr=bgr)
        found = self.pipeline(scene)
        xyxy = boxes.clipped(found.xyxy * ((width / scene.width, height / scene.height) * 2), width, height)
        shortest = SHORTEST_SHARE * self.pipeline.reach.closest_height(width, height, self.min_height)
        kept = (found.scores >= self.threshold) & (boxes.heights(xyxy) >= shortest) & (boxes.widths(xyxy) > 0)
        return Detections(xyxy[kept], found.scores[kept]).best_first()

    def scene(self, picture: PictureLike | Frame, *, bgr: bool = False) -> tuple[Scene, tuple[int, int]]:
        """The picture as the pipeline gets it, perhaps decoded at a reduced size, and its full width and height."""
        if isinstance(picture, Frame):
            render, size = picture.render, (picture.width, picture.height)
        else:
            render, size = open_picture(picture)
        reach = self.pipeline.reach
        min_height = reach.min_height(*size, self.min_height)
        pixels = render(reach.person_pixels / min_height)
        scale = len(pixels) / size[1]
        closer = min_height / reach.closest_height(*size, self.min_height)
        source = (lambda zoom: render(min(1, zoom * scale))) if scale < 1 else None
        return Scene(pixels, min_height * scale, bgr and hasattr(picture, "shape"), self.threads, closer, source), size
