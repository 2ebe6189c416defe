from pathlib import Path
from typing import Annotated

import typer

from passerby.cli import options


def grid(
    source: Annotated[str, typer.Argument(help="A picture, a video, a folder of frames, a stream or a camera.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The picture to write.")] = Path("grid.png"),
    overwrite: options.Overwrite = False,
    ca_file: options.CaFile = None,
) -> None:
    """Save a source's first frame with a pixel grid, for choosing lines and zones."""
    from contextlib import closing

    from passerby.files import refuse_overwriting
    from passerby.outputs.drawing import save_picture, with_grid
    from passerby.outputs.ownership import whole_file
    from passerby.sources.opening import frames

    with closing(frames(source, ca_file=ca_file)) as video:
        frame = next(video)
    refuse_overwriting([output], [source, *(Path(source).rglob(output.name) if Path(source).is_dir() else ())])
    with whole_file(output, overwrite=overwrite) as path:
        save_picture(with_grid(frame.pixels), path)
    print(f"Wrote {output}: {frame.width} x {frame.height} pixels.")
