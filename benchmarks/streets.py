"""Accuracy and time on the street benchmarks, beside the peers."""

import argparse

import numpy as np
from common import DATA, print_table
from racing import PEERS, contender, race

import passerby
from passerby.methods import METHODS

SEQUENCES = ("TUD-Campus", "PETS09-S2L1", "MOT16-09")
ON_SEQUENCES = ("net", "net-large", "shf", "fastestdet", "yolov8n-320", "intel-retail", "yolo26n-640")
COMPLETION = DATA / "inria/test-unlabelled.json"
ALARM_RECALL = 0.92


def on_inria(contenders):
    dataset = passerby.open_dataset(DATA / "inria/Test")
    found, milliseconds = race(contenders, dataset.pictures())
    in_empty_pictures, _ = race(contenders, passerby.open_dataset(DATA / "person-free").pictures())
    curves, rows = [], []
    for name in contenders:
        plain = passerby.evaluate(dataset, detections=found[name])
        completed = passerby.evaluate(dataset, detections=found[name], ignore=COMPLETION)
        curve, alarms = completed.curve, np.hstack([each.scores for each in in_empty_pictures[name]])
        rates = (plain.miss_rate, completed.miss_rate, plain.ap50, plain.ap75)
        enough = curve.scores[curve.recall >= ALARM_RECALL]
        figures = [f"{milliseconds[name]:.2f}", *(f"{100 * rate:.1f}" for rate in rates)]
        curves.append([f"`{name}`", *figures, (alarms >= enough[0]).sum() if len(enough) else ""])
        if name in METHODS:
            threshold = passerby.Detector(name).threshold
            hits, false_positives = curve.counts_at(threshold)
            figures = [f"{100 * hits / curve.targets:.1f}", f"{false_positives / curve.trials:.3f}"]
            rows.append([f"`{name}`", f"{threshold:.2f}", *figures, (alarms >= threshold).sum()])
    print_table(["Method", "ms", "Miss rate", "Completed", "AP50", "AP75", "False alarms at 92% recall"], curves)
    print_table(["Method", "Threshold", "Recall", "False positives a picture", "False alarms"], rows)


def on_sequences(contenders):
    rows = {name: [f"`{name}`"] for name in contenders}
    for sequence in SEQUENCES:
        dataset = passerby.open_dataset(DATA / "mot" / sequence)
        found, milliseconds = race(contenders, dataset.pictures())
        for name in contenders:
            miss_rate = passerby.evaluate(dataset, detections=found[name]).miss_rate
            rows[name].append(f"{100 * miss_rate:.1f} in {milliseconds[name]:.2f} ms")
    print_table(["Method", *SEQUENCES], rows.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*METHODS, *PEERS])
    contenders = {name: contender(name) for name in parser.parse_args().names}
    on_inria(contenders)
    on_sequences({name: detect for name, detect in contenders.items() if name in ON_SEQUENCES})


if __name__ == "__main__":
    main()
