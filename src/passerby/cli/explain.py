from pathlib import Path
from typing import Annotated

import typer

from passerby.cli import options


def explain(
    picture: Annotated[Path, typer.Argument(help="A picture.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .png, .jpg, .pdf or .svg to write.")],
    method: options.Method = "net",
    min_height: options.MinHeight = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Draw each step that a method takes on a picture."""
    from passerby.detector import Detector
    from passerby.evaluation.plots import save_figure
    from passerby.explanation.steps import explanation
    from passerby.files import refuse_overwriting
    from passerby.outputs.ownership import whole_file

    refuse_overwriting([output], [picture, method])
    with whole_file(output, overwrite=overwrite) as path:
        save_figure(explanation(picture, Detector(method, min_height=min_height)), path)
    print(f"Wrote {output}.")
