"""What the fake Gazepoint and the fake Tobii share: a camera on a person, a clock of its own, and faults."""

from dataclasses import dataclass, field

import numpy as np


@dataclass
class Device:
    """`now_s` is the display's clock, and `gaze` gives x + iy in pixels for times on it, in ms."""

    now_s: object
    gaze: object
    screen_px: tuple = (1920, 1080)
    width_cm: float = 53.1
    rate_hz: int = 150
    ahead_ms: float = 7_654_321.0
    drift: float = 2e-4
    jitter_ms: float = 0.0  # How uneven the samples' dates are.
    late_ms: float = 0.0  # From a sample's date until it is handed over.
    eyes: str = "LR"  # Those that are seen.
    distance: float = 0.5
    link: str = "up"  # Or "silent" or "closed".
    offsets_px: list = field(
        default_factory=list
    )  # One for each calibration to come, or None where it fails.
    offset_px: complex = 150 + 90j  # Until it is calibrated.
    calibrations: list = field(default_factory=list)  # The dots of each.
    next_sample: int = 0

    def clock_ms(self, display_ms):
        return self.ahead_ms + display_ms * (1 + self.drift)

    def begin_stream(self):
        self.next_sample = self._last_sample()

    def due(self):
        """Return the new samples: their times on the device's clock, and each eye's gaze as shares of the screen."""
        numbers = np.arange(self.next_sample, self._last_sample() + 1)
        self.next_sample += len(numbers)
        t_ms = (numbers if self.link == "up" else numbers[:0]) * 1000 / self.rate_hz
        t_ms -= self.jitter_ms * np.sin(t_ms) ** 2
        places = self.gaze(t_ms) + self.offset_px
        shares = places.real / self.screen_px[0] + 1j * places.imag / self.screen_px[1]
        return self.clock_ms(t_ms), {eye: shares * (1 if eye in self.eyes else np.nan) for eye in "LR"}

    def error_at(self, x, y):
        """How far a calibration's dot, given in shares, is from where the person looks now."""
        told = complex(x * self.screen_px[0], y * self.screen_px[1])
        return told - complex(self.gaze(np.array([self.now_s() * 1000]))[0])

    def calibrate(self, dots, errors):
        """Tell whether that worked. A dot that was shown in the wrong place, or at the wrong time, spoils the gaze."""
        self.calibrations.append(dots)
        planted = self.offsets_px.pop(0) if self.offsets_px else 0j
        if planted is None or np.isnan(errors).any():
            return False
        self.offset_px = planted + max(errors, key=abs)
        return True

    def _last_sample(self):
        return int(np.floor((self.now_s() - self.late_ms / 1000) * self.rate_hz + 1e-6))
