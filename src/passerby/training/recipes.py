"""Training any method: check the data, run the method's recipe, choose its threshold, save."""

import importlib
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from passerby import __version__
from passerby.datasets.dataset import Dataset
from passerby.datasets.layouts import open_dataset
from passerby.errors import InputError, blaming, import_extra
from passerby.files import replacing
from passerby.methods import arrange, load_model
from passerby.model_file import Model
from passerby.progress import inform, note
from passerby.training.corpus import gather
from passerby.training.teacher import MODEL_NAME, Teacher
from passerby.training.validation import fault_of, operating_point, validate

CASCADE_RECIPES = {"shf": "shf", "legs": "shf", "shf-paper": "shf_paper", "hog": "hog", "hog-cascade": "hog_cascade"}
NETWORKS = ("net", "net-large")
TRAINABLE = (*NETWORKS, *CASCADE_RECIPES)
# Pictures are reduced to the area of a square with this side, which is more than the method will look at.
NET_SIDE, CASCADE_SIDE = 512, 768
CHECKPOINT_SUFFIXES = (".checkpoint", ".verifier.checkpoint")

DatasetLike = str | Path | Dataset


def train(
    datasets: DatasetLike | Sequence[DatasetLike],
    method: str,
    output: str | Path,
    *,
    seed: int = 0,
    teacher: bool = False,
    teacher_cache: str | Path | None = None,
    start: str | Path | None = None,
    steps: int | None = None,
) -> Model:
    """Train `method` on whole annotated pictures, and save the model as `output`.

    teacher: have a large pretrained detector label whoever the datasets leave out.
    teacher_cache: the file that keeps its labels; by default in the user's cache folder. It implies `teacher`.
    start: for the networks, "net" or a model file to fine-tune.
    steps: for the networks, how many batches the proposer learns from. With `start`, 0 only calibrates the scores.
        An interrupted run resumes from its checkpoints beside `output`.
    """
    output = Path(output)
    _check(method, output, start, steps, seed)
    start_model = load_model(start) if start else None
    named = [datasets] if isinstance(datasets, DatasetLike) else datasets
    opened = [open_dataset(dataset, yaml_split="train") for dataset in named]
    labeller = Teacher(Path(teacher_cache or _default_cache())) if teacher or teacher_cache else None
    corpus = gather(opened, labeller, NET_SIDE if method in NETWORKS else CASCADE_SIDE)
    if not any(len(example.people) for example in corpus.training):
        raise InputError("too few pictures with people: none is left after some are held out for validation")
    inform(
        f"Training {method} on {len(corpus.training)} pictures, with {len(corpus.validation)} held out for validation."
    )

    checkpoints = [output.with_name(output.name + suffix) for suffix in CHECKPOINT_SUFFIXES]
    if method in NETWORKS:
        from passerby.training.net.recipe import train_net

        model = train_net(corpus, method, seed, steps, start_model, checkpoints)
    else:
        model = importlib.import_module(f"passerby.training.cascades.{CASCADE_RECIPES[method]}").train(corpus, seed)

    model = replace(model, method=method)
    evaluation = validate(arrange(model), corpus.validation or corpus.training)
    provenance = {
        "recipe": method,
        "passerby": __version__,
        "seed": seed,
        "datasets": corpus.datasets,
        "teacher": MODEL_NAME if labeller else None,
        "validation_miss_rate": evaluation.miss_rate if corpus.validation else None,
    }
    model = replace(model, threshold=operating_point(evaluation), provenance=provenance | model.provenance)
    model.save(output)
    for checkpoint in checkpoints:
        checkpoint.unlink(missing_ok=True)
    if fault := fault_of(evaluation, model.threshold, held_out=bool(corpus.validation)):
        note(f"{output}: {fault}")
    return model


def _check(method: str, output: Path, start: str | Path | None, steps: int | None, seed: int) -> None:
    """Everything that can be refused before the slow part starts."""
    if method not in TRAINABLE:
        raise InputError(f"{method} cannot be trained; choose from {', '.join(TRAINABLE)}")
    if method not in NETWORKS and (start or steps):
        raise InputError("only net and net-large take a model to start from, or a number of steps")
    if (steps is not None and steps < (0 if start else 1)) or seed < 0:
        raise InputError("steps must be 1 or more, or 0 with a model to start from, and the seed 0 or more")
    if method in NETWORKS:
        for module in ("torch",) if start else ("torch", "timm"):
            import_extra(module, "train-net")
    elif CASCADE_RECIPES[method] != "shf":
        import_extra("sklearn", "train")
    with blaming(f"{output}: the model cannot be saved there"):
        if output.exists():
            Model.load(output)  # only a model may be replaced
            if start and Path(start).resolve() == output.resolve():
                raise InputError("it is the model to start from")
        with replacing(probe := output.with_name(f".{output.name}.probe")) as draft:
            draft.touch()
        probe.unlink()


def _default_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "passerby" / "detr-resnet-50.jsonl"
