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
        str, typer.Option("--method", "-m", help="net, net-large, shf, legs, shf-paper, hog or hog-cascade.")
    ] = "net",
    teacher: Annotated[
        bool, typer.Option("--teacher", help="Have facebook/detr-resnet-50 label whoever the datasets leave out.")
    ] = False,
    teacher_cache: Annotated[
        Path | None, typer.Option(help="Keep the teacher's labels in this file. Implies --teacher.")
    ] = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="MODEL", help="For the networks: fine-tune 'net' or a model file.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(help="For the networks: batches to learn from. By default 20000, or 2000 with --from.")
    ] = None,
    split: Annotated[str | None, typer.Option(help="The split to learn from, where a dataset has several.")] = None,
    people: Annotated[
        list[str] | None, typer.Option(metavar="CLASS", help="A class of the labels that is people. Repeatable.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The same seed and data give the same model.")] = 0,
) -> None:
    """Train a model on whole pictures. An interrupted run of a network resumes when started again."""
    from passerby.datasets.layouts import open_dataset
    from passerby.training import recipes

    opened = [open_dataset(dataset, split=split, people=people, yaml_split="train") for dataset in datasets]
    model = recipes.train(
        opened, method, output, seed=seed, teacher=teacher, teacher_cache=teacher_cache, start=start, steps=steps
    )
    miss_rate = model.provenance["validation_miss_rate"]
    measured = "" if miss_rate is None else f", miss rate {miss_rate:.1%} on the held-out pictures"
    print(f"Wrote {output}: threshold {model.threshold:.2f}{measured}.")
