"""Accuracy and time on real cameras, beside the peers."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import DATA, print_table
from matplotlib.figure import Figure
from racing import PEERS, contender, race

import passerby
from passerby import boxes
from passerby.evaluation.plots import save_figure
from passerby.evaluation.protocols import find_protocol

CAMERAS = ("cctv", "overhead", "floor", "night", "thermal", "seated")
EVERYONE_AS_BOXED = replace(find_protocol("inria:all", "inria"), aspect=None)  # people who lie keep their width
NAMES = ("net", "net-large", "shf", "fastestdet", "yolov8n-320", "intel-retail", "yolo26n-640")
PEER_THRESHOLDS = {"yolov8n-320": 0.25, "yolo26n-640": 0.25}  # Ultralytics' default
PORCH_SECONDS = (2, 11)  # while one person is wholly in view
PORCH_PATH = np.array([[220, 0, 430, 300]])  # where he walks


def default_threshold(name):
    return PEER_THRESHOLDS.get(name) if name in PEERS else passerby.Detector(name).threshold


def on_cameras(contenders):
    """Prints two tables, and gives each contender's mean milliseconds and mean AP50."""
    evaluations, times = {name: [] for name in contenders}, {name: [] for name in contenders}
    for camera in CAMERAS:
        dataset = passerby.open_dataset(DATA / "cameras" / camera)
        found, milliseconds = race(contenders, dataset.pictures())
        for name in contenders:
            evaluations[name].append(passerby.evaluate(dataset, detections=found[name], protocol=EVERYONE_AS_BOXED))
            times[name].append(milliseconds[name])
    pictures = [len(evaluation.samples) for evaluation in next(iter(evaluations.values()))]
    points, precisions, recalls = {}, [], []
    for name, results in evaluations.items():
        ap50 = [100 * result.ap50 for result in results]
        points[name] = np.average(times[name], weights=pictures), np.mean(ap50)
        figures = (*ap50, np.mean(ap50))
        spent = f"{points[name][0]:.2f}", f"{np.mean(times[name]):.2f}"
        precisions.append([f"`{name}`", *(f"{figure:.1f}" for figure in figures), *spent])
        if threshold := default_threshold(name):
            counts = np.array([result.curve.counts_at(threshold) for result in results])
            recall = np.mean(counts[:, 0] / [result.curve.targets for result in results])
            recalls.append(
                [f"`{name}`", round(threshold, 2), f"{100 * recall:.1f}", f"{np.mean(counts[:, 1] / pictures):.2f}"]
            )
    print_table(["AP50", *CAMERAS, "Mean", "ms a picture", "ms, mean of the sets"], precisions)
    print_table(["Method", "Threshold", "Recall", "False positives a picture"], recalls)
    return points


def share_of_porch_frames(name, detect):
    frames = passerby.frames(DATA / "cameras/clips/porch.mp4")
    pictures = (frame.pixels for frame in frames if PORCH_SECONDS[0] <= frame.time <= PORCH_SECONDS[1])
    found, threshold = race({name: detect}, pictures)[0][name], default_threshold(name)
    on_path = (boxes.shares_inside(each.xyxy[each.scores >= threshold], PORCH_PATH) > 0.5 for each in found)
    return np.mean([each.any() for each in on_path])


def in_wide_view(name):
    """People a frame in four PETS frames tiled two by two: by default, and told how small they are."""
    frames = [frame.pixels for frame in passerby.frames(DATA / "mot/PETS09-S2L1/video.mp4") if frame.index % 5 == 0]
    views = [np.vstack([np.hstack(frames[i::40][:2]), np.hstack(frames[i::40][2:])]) for i in range(39)]
    detectors = passerby.Detector(name), passerby.Detector(name, min_height=50)
    return [np.mean([len(detector.detect(view)) for view in views]) for detector in detectors]


def plot(points, path):
    figure = Figure((8, 4.5), layout="constrained")
    axes = figure.subplots()
    for ours, colour, label in ((True, "C0", "passerby"), (False, "C1", "peers")):
        group = [point for name, point in points.items() if (name not in PEERS) == ours]
        axes.scatter(*np.transpose(group), s=60, color=colour, label=label)
    for name, point in points.items():
        axes.annotate(name, point, (7, -3), textcoords="offset points")
    axes.set(xscale="log", xlim=(1.5, 80), xlabel="Milliseconds a picture, one thread", ylabel="Mean AP50")
    axes.set_xticks([2, 5, 10, 20, 50], ["2", "5", "10", "20", "50"])
    axes.minorticks_off()
    axes.set_title("Six sets of frames from real cameras; upper left is better", size=10)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    save_figure(figure, path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    contenders = {name: contender(name) for name in arguments.names}
    points = on_cameras(contenders)
    if arguments.plot:
        plot(points, arguments.plot)
    rows = [
        [f"`{name}`", f"{100 * share_of_porch_frames(name, detect):.0f}%"]
        + ([f"{people:.1f}" for people in in_wide_view(name)] if name not in PEERS else ["", ""])
        for name, detect in contenders.items()
        if default_threshold(name)
    ]
    print_table(["Method", "Porch frames with a box", "People in a wide view", "With `min_height=50`"], rows)


if __name__ == "__main__":
    main()
