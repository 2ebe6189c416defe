"""What the benchmarks share: the data, the peers, timing and tables."""

import importlib.util
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np

import passerby

DATA = Path(
    os.environ.get("PASSERBY_DATA") or sys.exit("Set PASSERBY_DATA to the data folder; see docs/benchmarks.md.")
)
PEERS_FILE = Path(os.environ.get("PASSERBY_PEERS") or DATA.parent / "peers" / "peers.py")
COMMAND = [str(Path(sys.executable).with_name("passerby"))]
DECODE = """
import sys, av
with av.open(sys.argv[1]) as container:
    container.streams.video[0].codec_context.thread_type = "AUTO"
    for frame in container.decode(video=0):
        pass
"""


def load_peer(name, threads=1):
    """A function from a BGR picture to rows of x1, y1, x2, y2, score."""
    specification = importlib.util.spec_from_file_location("peers", PEERS_FILE)
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module.load(name, threads)


def as_detections(result):
    return result if isinstance(result, passerby.Detections) else passerby.Detections(result[:, :4], result[:, 4])


def timed(work, *arguments):
    """The result, and the seconds that it took."""
    start = time.perf_counter()
    return work(*arguments), time.perf_counter() - start


def median_seconds(work, repeats):
    work()
    return float(np.median([timed(work)[1] for _ in range(repeats)]))


def run(*command):
    """A process's standard output, its seconds, and its peak memory in MB."""
    # A child starts with its parent's peak, so a small process stands in between.
    measure = (
        "import resource, subprocess, sys, time; start = time.perf_counter(); subprocess.run(sys.argv[1:], check=True);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    output = subprocess.run(
        [sys.executable, "-c", measure, *map(str, command)], check=True, stdout=subprocess.PIPE, text=True
    ).stdout
    *lines, last = output.splitlines()
    return "\n".join(lines), *map(float, last.split())


def measured(*command):
    """Its output, and its seconds by the clock and of processor time."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output, seconds, _ = run(*command)
    return output, (seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def photo(width, height):
    """A real street photo at this size, as BGR."""
    original = cv2.imread(str(sorted((DATA / "inria/Train/pos").iterdir())[1]))
    return cv2.resize(original, (width, height), interpolation=cv2.INTER_CUBIC)


def print_table(header, rows):
    print()
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
