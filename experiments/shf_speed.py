"""SHF paper, section 3: the claim that SHF is faster than HOG and the HOG cascade. All three scan the same windows."""

import time

import cv2
import numpy as np
from common import PAPER_METHODS, arguments, print_rows

import passerby

if __name__ == "__main__":
    cv2.setNumThreads(1)
    detectors = {method: passerby.Detector(method, threshold=0.0, threads=1) for method in PAPER_METHODS}
    seconds = {method: [] for method in detectors}
    for pixels in arguments(__doc__).dataset.pictures():
        for method, detector in detectors.items():
            start = time.perf_counter()
            detector.detect(pixels)
            seconds[method].append(time.perf_counter() - start)
    print_rows(
        ["Method", "Median ms"], [(method, f"{1000 * np.median(times):.1f}") for method, times in seconds.items()]
    )
