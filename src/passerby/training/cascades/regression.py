"""Box regression: from a window near a person to the person's box."""

import numpy as np
import scipy.linalg

from passerby.shf.search import Regression
from passerby.training.cascades.samples import Positives

RIDGE = 300.0  # added to the variance of each feature, which runs to 255
ROWS_AT_ONCE = 4096


def fit_regression(examples: Positives) -> Regression:
    """Ridge regression, with its sums gathered in parts so that the bytes are never all floats at once."""
    count, rows, columns, channels = examples.windows.shape
    features = examples.windows.reshape(count, -1)
    feature_means, correction_means = features.mean(axis=0, dtype=np.float32), examples.corrections.mean(axis=0)
    gram = np.eye(features.shape[1], dtype=np.float32) * np.float32(RIDGE * count)
    fits = np.zeros((features.shape[1], 4), np.float32)
    for first in range(0, count, ROWS_AT_ONCE):
        centred = features[first : first + ROWS_AT_ONCE] - feature_means
        gram += centred.T @ centred
        fits += centred.T @ (examples.corrections[first : first + ROWS_AT_ONCE] - correction_means).astype(np.float32)
    weights = scipy.linalg.cho_solve(scipy.linalg.cho_factor(gram, overwrite_a=True), fits)
    biases = (correction_means - feature_means @ weights).astype(np.float32)
    return Regression(np.ascontiguousarray(weights.reshape(rows, columns, channels, 4).swapaxes(2, 3)), biases)
