import json
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from passerby.cli import options
from passerby.errors import InputError
from passerby.progress import note

# The official Caltech code knows by their names that these detectors' boxes include padding.
PADDED = {"HOG", "FtrMine", "PoseInv", "HikSvm", "AFS", "AFS+Geo", "MLS"}


def evaluate(
    dataset: Annotated[
        Path,
        typer.Argument(help="A folder or label file: COCO, VOC, YOLO, CVAT, LabelMe, KITTI, MOTChallenge and more."),
    ],
    method: Annotated[
        list[str] | None, typer.Option("--method", "-m", help=f"{options.METHOD_HELP} Repeatable.")
    ] = None,
    detections: Annotated[
        list[Path] | None,
        typer.Option(help="Results: ours, COCO JSON, MOT text, or a YOLO or Caltech folder. Repeatable."),
    ] = None,
    split: Annotated[str | None, typer.Option(help="The split to score, such as val, where there are several.")] = None,
    people: Annotated[
        list[str] | None, typer.Option(metavar="CLASS", help="A class of the labels that is people. Repeatable.")
    ] = None,
    category: Annotated[
        str | None, typer.Option(help="The category of --detections that is people, where the dataset does not tell.")
    ] = None,
    allow_unmatched: Annotated[
        bool, typer.Option("--allow-unmatched", help="Leave out results for pictures that the dataset lacks.")
    ] = False,
    protocol: Annotated[
        str | None, typer.Option(help="Such as inria, caltech:all or mot17. By default the dataset's own.")
    ] = None,
    height_scale: Annotated[
        list[float] | None, typer.Option(help="Multiplies padded boxes' heights. Once, or once for each --detections.")
    ] = None,
    ignore: Annotated[
        Path | None, typer.Option(help='Further ignore regions, as JSON: {"picture": [[x1, y1, x2, y2]]}.')
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(help="Count true and false positives at this score. By default the model's own.")
    ] = None,
    min_height: options.MinHeight = None,
    per_window: Annotated[
        Path | None,
        typer.Option(
            metavar="NEGATIVES", help="Also score single windows, against this folder of pictures without people."
        ),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(help="Write a self-contained HTML page with the table, curves and worst errors.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Save the curves as .png, .pdf or .svg.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save the detections as a .json list that pycocotools scores.")
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Score detectors or result files as the official MATLAB code does."""
    from passerby.datasets.layouts import open_dataset
    from passerby.detector import Detector
    from passerby.evaluation import scoring
    from passerby.files import refuse_overwriting
    from passerby.outputs.ownership import whole_file

    files, scales = detections or [], height_scale or [1.0]
    if len(scales) not in (1, len(files)):
        raise InputError("give --height-scale once, or once for each --detections")
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise InputError("--report takes a .html file")
    if plot and plot.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError("--plot takes a .png, .pdf or .svg file")
    detectors = [Detector(name, min_height=min_height) for name in method or ([] if files else ["net"])]
    opened = open_dataset(dataset, split=split, people=people)
    if output and not (output.suffix.lower() == ".json" and len(detectors) + len(files) == 1 and opened.is_coco):
        raise InputError("--output takes a .json file, for one method or result file on a COCO dataset")
    refuse_overwriting([report, plot, output], [dataset, ignore, *files, *(sample.path for sample in opened.samples)])

    with ExitStack() as claims:  # before the detectors run, which may take long
        report, plot, output = (
            path and claims.enter_context(whole_file(path, overwrite=overwrite)) for path in (report, plot, output)
        )
        shared: dict[str, Any] = {"protocol": protocol, "ignore": ignore, "threshold": threshold}
        evaluations = [scoring.evaluate(opened, detector, **shared) for detector in detectors]
        shared |= {"category": category, "allow_unmatched": allow_unmatched}
        for path, scale in zip(files, scales * len(files), strict=False):
            if path.name in PADDED and not height_scale:
                note(f"{path}: the published figure for {path.name} needs --height-scale 0.78125.")
            evaluations.append(scoring.evaluate(opened, detections=path, height_scale=scale, **shared))
        rows = [evaluation.summary() for evaluation in evaluations]
        if per_window:
            from passerby.evaluation.windows import evaluate_windows

            for row, detector in zip(rows, detectors, strict=False):
                row["per_window"] = evaluate_windows(opened, per_window, detector).summary()

        print("\n".join(map(json.dumps, rows)) if as_json else _table(rows))
        if output:
            evaluations[0].save_results(output)
        if report:
            from passerby.evaluation.report import write_report

            write_report(evaluations, opened, report, ignore)
        if plot:
            from passerby.evaluation.plots import curves_figure, save_figure

            save_figure(curves_figure(evaluations), plot)


def _table(rows: list[dict[str, Any]]) -> str:
    from passerby.evaluation.account import describe_detections, describe_labels

    width = max(len("Method"), *(len(row["method"]) for row in rows))
    lines = [
        f"{rows[0]['pictures']} pictures, {rows[0]['targets']} people, protocol {rows[0]['protocol']}",
        f"{'Method':{width}}  Miss rate    AP50    AP75  True pos.  False pos.",
    ]
    for row in rows:
        miss_rate, ap50, ap75 = (
            "-" if row[key] is None else f"{row[key]:.2%}" for key in ("miss_rate", "ap50", "ap75")
        )
        counts = f"{row['true_positives']:>9}  {row['false_positives']:>10}"
        lines.append(f"{row['method']:{width}}  {miss_rate:>9} {ap50:>7} {ap75:>7}  {counts}")
        if row.get("mot_ap") is not None:
            lines.append(f"  the devkit's AP: {row['mot_ap']:.2%}")
        if "per_window" in row:
            figures = [f"{key.replace('_', ' ')} {value:.6g}" for key, value in row["per_window"].items()]
            lines.append(f"  per window: {', '.join(figures)}")
    return "\n".join([*lines, "", describe_labels(rows[0]), *map(describe_detections, rows)])
