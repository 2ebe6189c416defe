"""Detectors taking turns on each picture, on one thread, so that each starts with cold caches."""

from functools import partial

import cv2
import numpy as np
from common import as_detections, load_peer, timed

import passerby

PEERS = ("opencv-hog", "opencv-hog-tuned", "fastestdet", "yolov8n-320", "intel-retail", "yolo26n-640")


def contender(name):
    """A function from a BGR picture to all its boxes, however doubtful."""
    if name in PEERS:
        return load_peer(name)
    return partial(passerby.Detector(name, threshold=0.0, threads=1).detect, bgr=True)


def race(contenders, pictures):
    """Each contender's detections, and its mean milliseconds."""
    cv2.setNumThreads(1)
    results = {name: [] for name in contenders}
    for number, pixels in enumerate(pictures):
        bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
        for name, detect in contenders.items():
            if number == 0:
                detect(bgr)  # loading and compiling are not timed
            results[name].append(timed(detect, bgr))
    found = {name: [as_detections(result) for result, _ in rows] for name, rows in results.items()}
    return found, {name: 1000 * np.mean([seconds for _, seconds in rows]) for name, rows in results.items()}
