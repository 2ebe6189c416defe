"""MOTChallenge text: a file for each sequence, whose frames and pixels count from 1."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from passerby.errors import blaming
from passerby.outputs.formats.entries import Entry, Results, from_rows
from passerby.outputs.formats.writer import LineWriter
from passerby.outputs.records import Record, xywh
from passerby.parsing import mot_rows
from passerby.parsing.mot_rows import CLASS, CONFIDENCE, FRAME, TRACK


class MotWriter(LineWriter):
    def text(self, record: Record) -> str:
        lines = []
        for person in record["people"]:
            left, top, width, height = xywh(person)
            box = f"{left + 1:.2f},{top + 1:.2f},{width},{height}"
            lines.append(f"{record['frame'] + 1},{person.get('track_id', -1)},{box},{person['score']},-1,-1,-1\n")
        return "".join(lines)


def find(folder: Path, sequence: str) -> Path | None:
    """A sequence's file in a folder of results, in a tracker's folder for TrackEval, or among the public detections."""
    names = (f"{sequence}.txt", f"data/{sequence}.txt", f"{sequence}/det/det.txt")
    return next((folder / name for name in names if (folder / name).is_file()), None)


def read(files: Mapping[str, Path]) -> Results:
    """files: by sequence."""
    entries = []
    for sequence, path in files.items():
        table = mot_rows.read_mot_rows(path, 7)
        rows = np.column_stack([mot_rows.corners(table), table[:, CONFIDENCE]])
        has_classes = (table[:, CLASS] >= 0).all()  # trackers of several classes use the eighth column so
        with blaming(path):
            for frame, which in mot_rows.rows_by_frame(table[:, FRAME]).items():
                categories = list(map(int, table[which, CLASS])) if has_classes else None
                entries.append(Entry(sequence, frame, from_rows(rows[which], table[which, TRACK].tolist()), categories))
    return Results(entries)
