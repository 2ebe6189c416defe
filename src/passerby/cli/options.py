"""Options that several commands share, and what is made from them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from passerby.errors import InputError

if TYPE_CHECKING:
    from passerby.counting.shapes import Line, Zone
    from passerby.detector import Detector
    from passerby.watching.watcher import Sink

METHOD_HELP = "net, net-large, shf, legs, shf-paper, legs-paper, hog, hog-cascade, or a model file."
POLYGON = "X,Y,X,Y,X,Y..."

Method = Annotated[str, Option("--method", "-m", help=METHOD_HELP)]
MinHeight = Annotated[
    float | None, Option(metavar="PX", help="The shortest person to look for. By default it scales with the picture.")
]
Threshold = Annotated[float | None, Option(help="The lowest score to report, from 0 to 1. By default the model's own.")]
Output = Annotated[
    Path | None, Option("--output", "-o", help="Results: .jsonl, .csv, .json (COCO), .txt (MOT) or a folder (YOLO).")
]
Draw = Annotated[Path | None, Option(help="Draw the results into this picture, .mp4 or folder.")]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace outputs even if passerby did not write them, or they have been changed.")
]
CaFile = Annotated[Path | None, Option(metavar="PEM", help="Trust this certificate, such as a camera's own.")]
Json = Annotated[bool, Option("--json", help="Print JSON Lines in place of the summary.")]
Fps = Annotated[
    float | None, Option(help="The frame rate of a folder of frames. For a video it overrides the timestamps.")
]
Ignore = Annotated[list[str] | None, Option(metavar=POLYGON, help="Drop boxes centred in this polygon. Repeatable.")]
Timeout = Annotated[float, Option(min=0.1, metavar="SECONDS", help="Reconnect to a stream that is silent this long.")]
Start = Annotated[
    str | None,
    Option(metavar="TIME", help="When the first frame was filmed, as 2026-03-29T08:30. By default the file's own."),
]
Timezone = Annotated[str | None, Option(metavar="NAME", help="Such as Europe/Berlin. By default this computer's.")]
Jobs = Annotated[int | None, Option(min=1, help="Processes to spread the files over. By default one a core.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Spread the files over this Dask cluster.")]
Threads = Annotated[int | None, Option(min=1, help="Threads on one picture. Results do not depend on it.")]
Provider = Annotated[
    list[str] | None, Option(help="For net, an ONNX Runtime provider such as CUDAExecutionProvider. Repeatable.")
]


def detector(
    method: str, min_height: float | None, threshold: float | None, threads: int | None, providers: list[str] | None
) -> "Detector":
    import cv2

    from passerby.detector import Detector

    cv2.setNumThreads(1)  # its spinning threads would take cores from the decoder and from other workers
    return Detector(method, min_height=min_height, threshold=threshold, threads=threads, providers=providers)


def sinks(output: Path | None, draw: Path | None, overwrite: bool) -> list["Sink"]:
    from passerby.outputs.drawn_file import Drawing
    from passerby.outputs.results import ResultFile

    chosen: list[Sink] = [ResultFile(output, overwrite=overwrite)] if output else []
    return chosen + ([Drawing(draw, overwrite=overwrite)] if draw else [])


def lines(texts: list[str] | None) -> list["Line"]:
    from passerby.counting.shapes import Line

    named = (_named_points(text, "--line", exactly=2) for text in texts or ())
    return [Line(start, end, name) for name, (start, end) in named]


def zones(texts: list[str] | None, option: str) -> tuple["Zone", ...]:
    from passerby.counting.shapes import Zone

    return tuple(Zone(corners, name) for name, corners in (_named_points(text, option) for text in texts or ()))


def _named_points(
    text: str, option: str, *, exactly: int | None = None
) -> tuple[str | None, list[tuple[float, float]]]:
    name, _, coordinates = text.rpartition("=")
    try:
        numbers = [float(word) for word in coordinates.replace(",", " ").split()]
    except ValueError:
        numbers = []
    if not numbers or len(numbers) % 2 or (exactly and len(numbers) != 2 * exactly):
        raise InputError(f"{option} takes {'X1,Y1,X2,Y2' if exactly else POLYGON}, not {text!r}")
    return name.strip() or None, list(zip(numbers[::2], numbers[1::2], strict=True))
