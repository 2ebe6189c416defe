"""A Kalman filter for a walking person's box, in seconds and body heights so that any frame rate suits it."""

import numpy as np

# Standard deviations for the centre's x and y, the width and the height.
MEASUREMENT_NOISE = np.array([0.035, 0.03, 0.07, 0.05])  # heights
WANDER = np.array([0.03, 0.03, 0.08, 0.05])  # heights in one second
SPEED_CHANGE = np.array([0.18, 0.11, 0.0, 0.03])  # heights a second, in one second
COMPANION_SPREAD = 0.12  # heights; how far from their predicted place a hidden companion may come out
FIRST_SPEED = np.array([0.8, 0.6, 0.0, 0.08])  # heights a second


class Motion:
    """Four independent constant-velocity filters."""

    def __init__(self, xyxy: np.ndarray) -> None:
        self.position, self.velocity = _centre_and_size(xyxy), np.zeros(4)
        self.position_variance = (MEASUREMENT_NOISE * self.height) ** 2
        self._velocity_variance = (FIRST_SPEED * self.height) ** 2
        self._covariance = np.zeros(4)

    @property
    def centre(self) -> np.ndarray:
        return self.position[:2]

    @property
    def height(self) -> float:
        return max(float(self.position[3]), 1.0)

    def predict(self, seconds: float) -> None:
        self.position = self.position + seconds * self.velocity
        wander, speed_change = (WANDER * self.height) ** 2, (SPEED_CHANGE * self.height) ** 2
        self.position_variance += seconds * (2 * self._covariance + seconds * self._velocity_variance + wander)
        self._covariance += seconds * self._velocity_variance
        self._velocity_variance += seconds * speed_change

    def keep_pace_with(self, other: "Motion") -> None:
        self.velocity, self._velocity_variance = other.velocity.copy(), other._velocity_variance.copy()
        self._covariance = np.zeros(4)
        self.position_variance = np.minimum(self.position_variance, (COMPANION_SPREAD * self.height) ** 2)

    def correct(self, xyxy: np.ndarray) -> None:
        variance = self.position_variance + (MEASUREMENT_NOISE * self.height) ** 2
        surprise = (_centre_and_size(xyxy) - self.position) / variance
        self.position = self.position + self.position_variance * surprise
        self.velocity = self.velocity + self._covariance * surprise
        remaining = 1 - self.position_variance / variance
        self._velocity_variance -= self._covariance**2 / variance
        self.position_variance *= remaining
        self._covariance *= remaining


def _centre_and_size(xyxy: np.ndarray) -> np.ndarray:
    left, top, right, bottom = xyxy.tolist()
    return np.array([(left + right) / 2, (top + bottom) / 2, right - left, bottom - top])
