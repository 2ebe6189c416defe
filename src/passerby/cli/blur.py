from contextlib import closing
from typing import Annotated

import typer

from passerby.cli import options
from passerby.errors import InputError
from passerby.progress import note


def blur(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help="Pictures, videos or folders.")],
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="PATH", help="The copy of one source, or a folder for the copies.")
    ],
    heads: Annotated[bool, typer.Option("--heads", help="Hide only heads.")] = False,
    method: options.Method = "net-large",
    min_height: options.MinHeight = None,
    threshold: Annotated[float, typer.Option(help="The score, from 0 to 1, from which a box is hidden.")] = 0.25,
    fps: options.Fps = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Hide the people in pictures and video."""
    import cv2

    from passerby.blurring.blurrer import Blurrer

    cv2.setNumThreads(1)  # each core has a picture of its own
    blurrer = Blurrer(method, heads=heads, min_height=min_height, threshold=threshold)
    copies = failures = 0
    with closing(blurrer.each_file(sources, output, fps=fps, overwrite=overwrite)) as results:
        for result in results:
            if isinstance(result, InputError):
                failures += 1
                note(f"error: {result}")
                continue
            copies += 1
            if not any(map(len, result.regions)):
                note(f"{result.source}: nobody was found, so nothing is hidden in {result.path}")
    if copies:
        files = f"{copies} file{'s' * (copies != 1)}"
        print(f"Blurred {files} into {output}. People can be missed: check the result before you share it.")
    raise typer.Exit(1 if failures else 0)
