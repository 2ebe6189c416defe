"""SHF paper, section 3: the claim that SHF is faster than HOG and the HOG cascade. All three scan the same windows.

Times are one thread's processor time. The histograms' share is the time with a classifier that passes no window.
"""

import time
from dataclasses import replace

import cv2
import numpy as np
from common import PAPER_METHODS, arguments, print_rows

import passerby


def histograms_only(detector):
    scan = detector.pipeline.proposer
    shfs = scan.classifier.shfs
    classifier = replace(scan.classifier.with_floor(np.inf), shfs=shfs._replace(confidences=0 * shfs.confidences))
    return passerby.Detector(replace(detector.pipeline, proposer=replace(scan, classifier=classifier)), threads=1)


def milliseconds(detector, pixels):
    start = time.process_time()
    detector.detect(pixels)
    return 1000 * (time.process_time() - start)


def rows(dataset):
    detectors = [passerby.Detector(method, threshold=0.0, threads=1) for method in PAPER_METHODS]
    pairs = [(detector, histograms_only(detector)) for detector in detectors]
    times = [[[milliseconds(each, pixels) for each in pair] for pair in pairs] for pixels in dataset.pictures()]
    for method, (whole, histograms) in zip(PAPER_METHODS, np.median(times, axis=0), strict=True):
        yield method, f"{whole:.1f}", f"{histograms:.1f}", f"{whole - histograms:.1f}"


if __name__ == "__main__":
    cv2.setNumThreads(1)
    print_rows(["Method", "Median ms", "Histograms", "Classifying and merging"], rows(arguments(__doc__).dataset))
