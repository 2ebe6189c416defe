"""Model files: a NumPy `.npz` of arrays and one JSON header. They hold data only, never code."""

import io
import json
import zipfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from passerby.errors import InputError, blaming
from passerby.files import replacing

FORMAT_VERSION = 2
MOST_BYTES = 256 * 2**20  # unpacked; the shipped models take under 5 MB
SHIPPED = Path(__file__).parent / "models"


@dataclass(frozen=True)
class Model:
    """What training gives and a `Detector` takes.

    threshold: the operating point, chosen on validation data.
    geometry: the sizes and settings that the arrays were trained for.
    provenance: the recipe, seed and datasets that made it.
    """

    method: str
    threshold: float
    geometry: dict[str, Any]
    arrays: dict[str, np.ndarray] = field(repr=False)
    provenance: dict[str, Any] = field(default_factory=dict)

    def save(self, path: str | Path) -> None:
        header = {"format_version": FORMAT_VERSION} | {key: item for key, item in vars(self).items() if key != "arrays"}
        members: dict[str, Any] = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8), **self.arrays}
        with replacing(Path(path)) as draft, draft.open("wb") as file:
            np.savez(file, **members)  # unpacking a network would take longer than finding people with it

    @staticmethod
    def load(path: str | Path) -> "Model":
        with blaming(f"{path}: not a usable model file", Exception):  # zipfile and NumPy raise all kinds
            arrays = _read_arrays(Path(path))
            header = json.loads(arrays.pop("header").tobytes())
            if header["format_version"] not in (1, FORMAT_VERSION):
                raise InputError(f"its format is version {header['format_version']}; upgrade passerby to read it")
            method, threshold = str(header["method"]), float(header["threshold"])
            model = Model(method, threshold, header["geometry"], arrays, header["provenance"])
            return _from_version_1(model) if header["format_version"] == 1 else model


def _from_version_1(model: Model) -> Model:
    """Its networks left most of their settings unsaid, so these are the ones that they were run with."""
    if model.method != "net":
        return model
    detail = {"person_pixels": float(model.geometry["person_pixels"])}
    geometry = {
        "reach": detail | {"share_of_side": 1 / 12.7, "share_of_height": 1 / 10, "shortest": 12},
        "proposer": detail | {"largest": 400, "reduction": 4},
        "glimpses": {"sliver": 0.26, "well_seen": 4, "power": 0.12},
        "merge": {"overlap": 0.5, "vote": 0.7, "quorum": float(model.geometry.get("quorum", 0))},
    }
    return replace(model, geometry=geometry, arrays={"proposer": model.arrays["onnx"]})


def _read_arrays(path: Path) -> dict[str, np.ndarray]:
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if sum(member.file_size for member in members) > MOST_BYTES:
            raise InputError(f"it unpacks to more than the limit of {MOST_BYTES >> 20} MB")
        return {member.filename.removesuffix(".npy"): _read_array(archive, member) for member in members}


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    content = archive.open(member).read(member.file_size)  # no more than was declared, and counted
    return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
