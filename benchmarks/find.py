"""`passerby find` on a mostly empty 1080p recording, against decoding it and against DVR-Scan. All are whole processes.

Its argument is the recording's length in minutes, 10 by default. DVR-Scan is taken from DVR_SCAN or the PATH. It takes
the same time for every frame, and minutes for them all, so it is timed on two shorter recordings and extrapolated.
"""

import json
import os
import shutil
import sys

from common import COMMAND, DECODE, measured, print_table
from footage import recording

DVR_SCAN = os.environ.get("DVR_SCAN") or shutil.which("dvr-scan")
SHORT_MINUTES = 0.1, 1.1


def dvr_scan_seconds(minutes):
    short, long = (
        measured(DVR_SCAN, "--input", recording(length, visits=())[0], "--scan-only", "--quiet")[1]
        for length in SHORT_MINUTES
    )
    steps = (minutes - SHORT_MINUTES[0]) / (SHORT_MINUTES[1] - SHORT_MINUTES[0])
    return [first + steps * (second - first) for first, second in zip(short, long, strict=True)]


def main(minutes):
    path, visits = recording(minutes)
    output, ours = sorted((measured(*COMMAND, "find", path, "--json") for _ in range(3)), key=lambda each: each[1])[1]
    seconds = {"`passerby find`": ours, "Decoding alone": measured(sys.executable, "-c", DECODE, path)[1]}
    if DVR_SCAN:
        seconds["`dvr-scan --scan-only`, extrapolated"] = dvr_scan_seconds(minutes)
    rows = [
        [name, f"{clock:.1f}", f"{processor:.1f}", f"{clock / ours[0]:.1f}", f"{processor / ours[1]:.1f}"]
        for name, (clock, processor) in seconds.items()
    ]
    print_table([f"{minutes:g} minutes", "s", "Processor s", "Over ours", "In processor time"], rows)

    found = [(each["start"], each["end"]) for each in map(json.loads, output.splitlines())]
    errors = [min((max(abs(start - a), abs(end - b)) for a, b in found), default=float("inf")) for start, end in visits]
    right = sum(error <= 0.5 for error in errors)
    print(f"\n{len(found)} sightings; {right} of {len(visits)} visits found with both ends right to 0.5 s")
    print(f"The worst end is {max(errors):.2f} s off")


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 10.0)
