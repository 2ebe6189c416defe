"""Running a network on ONNX Runtime."""

import os
import zlib
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import onnxruntime

from passerby.errors import InputError, blaming

CPU = "CPUExecutionProvider"


@dataclass(frozen=True)
class Graph:
    """A network from (n, height, width, 3) RGB pixels to (n, rows, columns, 5) answers.

    onnx: its int8 ONNX model.
    providers: ONNX Runtime's execution providers, by preference. Unless the first is the CPU, they get it in floats.
    """

    onnx: bytes = field(repr=False, compare=False)
    providers: tuple[str, ...] = (CPU,)
    _checksum: int = field(init=False)  # finds its session; comparing megabytes would cost that much on every call

    def __post_init__(self) -> None:
        object.__setattr__(self, "_checksum", zlib.crc32(self.onnx))
        available = onnxruntime.get_available_providers()
        if missing := [name for name in self.providers if name not in available]:
            raise InputError(f"ONNX Runtime has no {missing[0]} here, only {', '.join(available)}")

    def __call__(self, pixels: np.ndarray, threads: int = 1) -> np.ndarray:
        session = _session(self, threads, os.getpid())
        outputs: np.ndarray = session.run(["outputs"], {"rgb": np.ascontiguousarray(pixels)})[0]
        return outputs


@lru_cache(maxsize=16)
def _session(graph: Graph, threads: int, process_id: int) -> Any:
    """Kept outside the graph, which must pickle; and one a process, as threads do not survive a fork."""
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    # Between pictures the cores belong to the caller, who is probably decoding the next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    model, wanted = graph.onnx, graph.providers[0]
    with blaming("the model's network cannot be loaded", Exception):  # ONNX Runtime's errors share no other base
        if wanted != CPU:
            from passerby.net.floats import in_floats

            model = in_floats(model)
        session = onnxruntime.InferenceSession(model, options, providers=graph.providers)
    # ONNX Runtime falls back to the CPU when a device's libraries are missing.
    if wanted not in session.get_providers() and CPU not in graph.providers:
        raise InputError(f"{wanted} could not be started; check the device and its libraries")
    return session
