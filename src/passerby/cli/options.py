"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from passerby.errors import InputError

METHOD_HELP = "net, shf, legs, shf-paper, legs-paper, hog, hog-cascade, or a model file."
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
Json = Annotated[bool, Option("--json", help="Print JSON Lines in place of the summary.")]
Fps = Annotated[
    float | None, Option(help="The frame rate of a folder of frames. For a video it overrides the timestamps.")
]
Ignore = Annotated[list[str] | None, Option(metavar=POLYGON, help="Drop boxes centred in this polygon. Repeatable.")]
Timeout = Annotated[float, Option(min=0.1, metavar="SECONDS", help="Reconnect to a stream that is silent this long.")]
Threads = Annotated[int | None, Option(min=1, help="Threads on one picture. Results do not depend on it.")]
Provider = Annotated[
    list[str] | None, Option(help="For net, an ONNX Runtime provider such as CUDAExecutionProvider. Repeatable.")
]


def points(text: str, option: str, *, exactly: int | None = None) -> list[tuple[float, float]]:
    try:
        numbers = [float(word) for word in text.replace(",", " ").split()]
    except ValueError:
        numbers = []
    if not numbers or len(numbers) % 2 or (exactly and len(numbers) != 2 * exactly):
        raise InputError(f"{option} takes {'X1,Y1,X2,Y2' if exactly else POLYGON}, not {text!r}")
    return list(zip(numbers[::2], numbers[1::2], strict=True))
