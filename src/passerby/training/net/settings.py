"""How a new model's networks are arranged. These settings are written into its file, and run from there."""

from typing import Any

from passerby.net.levels import USUAL_BRIGHTNESS, USUAL_CONTRAST

CROP_SIDE = 64
PERSON_PIXELS = 22.5  # what someone of `min_height` gets at the proposer's input
DECODED_PIXELS = 33  # and in the scene, so that the verifier seldom needs the source again

REACH = {"share_of_height": 1 / 10, "shortest": 12, "tallest": 160, "person_pixels": DECODED_PIXELS, "closer": 3}
PROPOSER = {"person_pixels": PERSON_PIXELS, "reduction": 3, "contrast": USUAL_CONTRAST, "brightness": USUAL_BRIGHTNESS}
VERIFIER = {"side": CROP_SIDE, "weights": [0.35, 1.0, -0.1]}
COMMON = {
    "glimpses": {"sliver": 0.26, "well_seen": 4, "power": 0.03},
    "merge": {"overlap": 0.5, "vote": 0.7},
    "calibration": {"slope": 2.4, "offset": -0.2},
    "last_merge": {"overlap": 0.5},
}
SETTINGS: dict[str, dict[str, Any]] = {
    "net": {
        **COMMON,
        "reach": {**REACH, "share_of_side": 1 / 12.7},
        "proposer": {**PROPOSER, "largest": 300, "small": 36, "evidence": 0.55},
        "verifier": {**VERIFIER, "most": 3, "doubtful": [0.03, 0.95], "baffled": 13},
    },
    "net-large": {
        **COMMON,
        "reach": {**REACH, "share_of_side": 1 / 18.5},
        "proposer": {**PROPOSER, "largest": 200, "small": 44, "evidence": 0.6},
        "verifier": {**VERIFIER, "most": 7, "doubtful": [0.015, 0.98], "twice": True, "baffled": 16},
    },
}
