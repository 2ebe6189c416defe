from pathlib import Path
from typing import Annotated

import typer


def train(
    datasets: Annotated[
        list[Path],
        typer.Argument(metavar="DATASET...", help="Annotated datasets; with --teacher, also plain folders and videos."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    method: Annotated[
        str, typer.Option("--method", "-m", help="net, shf, legs, shf-paper, hog or hog-cascade.")
    ] = "net",
    teacher: Annotated[
        bool, typer.Option("--teacher", help="Have facebook/detr-resnet-50 label whoever the datasets leave out.")
    ] = False,
    teacher_cache: Annotated[
        Path | None, typer.Option(help="Keep the teacher's labels in this file. Implies --teacher.")
    ] = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="MODEL", help="For net: fine-tune 'net' or a model file.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(help="For net: batches to learn from. By default 20000, or 2500 with --from.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The same seed and data give the same model.")] = 0,
) -> None:
    """Train a model on whole pictures. An interrupted run of net resumes when started again."""
    from passerby.training import recipes

    model = recipes.train(
        datasets, method, output, seed=seed, teacher=teacher, teacher_cache=teacher_cache, start=start, steps=steps
    )
    miss_rate = model.provenance["validation_miss_rate"]
    measured = "" if miss_rate is None else f", miss rate {miss_rate:.1%} on the held-out pictures"
    print(f"Wrote {output}: threshold {model.threshold:.2f}{measured}.")
