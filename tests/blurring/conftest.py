import numpy as np
import pytest

from passerby import Blurrer, Detections, Pipeline


@pytest.fixture(scope="session")
def blurrer():
    """Takes whatever is not mid-grey for a person, so that tests of files need no network."""

    def whatever_shows(scene):
        rows, columns = np.nonzero(np.abs(scene.rgb[:, :, 1].astype(int) - 128) > 60)
        if not len(rows):
            return Detections()
        return Detections([[columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]], [0.9])

    return Blurrer(Pipeline(whatever_shows))
