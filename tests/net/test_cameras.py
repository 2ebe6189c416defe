"""The shipped models on real cameras. The bounds lie a few points under what docs/benchmarks.md gives."""

import numpy as np
import pytest

import passerby


@pytest.mark.parametrize(
    ("camera", "least"),
    [("cctv", 0.66), ("overhead", 0.75), ("floor", 0.77), ("night", 0.64), ("thermal", 0.71), ("seated", 0.61)],
)
def test_net_keeps_its_precision(camera, least, data):
    assert passerby.evaluate(data / "cameras" / camera, protocol="inria:all").ap50 > least


@pytest.mark.parametrize(("method", "least"), [("net", 0.75), ("net-large", 0.83)])
def test_the_hooded_man_on_the_porch(method, least, data):
    detector = passerby.Detector(method)
    frames = (frame for frame in passerby.frames(data / "cameras/clips/porch.mp4") if 2 <= frame.time <= 11)
    assert np.mean([len(detector.detect(frame)) > 0 for frame in frames]) >= least
