"""From a file's own unit and origin to pixels from the screen's top left, without a guess where it matters."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gazemix.analysis.gaze.options import Reading
from gazemix.analysis.gaze.recording import Coordinates, Recording, Size
from gazemix.protocols.errors import GazemixError

GLASSES = (
    "this is from glasses, which give no screen gaze: positions are those of a camera that moves with the head. "
    "Map gaze onto the screen in the maker's software, and export that. To take them as they are, give --origin."
)
_FRACTIONS = (
    "positions run from 0 to 1 across the screen. For pixels, give its size, as in --screen 1920 1080."
)
_NO_SCREEN = (
    "positions run from the screen's {} (--origin {}). For pixels from its top left, give its size, as in "
    "--screen 1920 1080."
)
_NEGATIVE = (
    "{:.0%} of its positions are negative, so (0, 0) may be the middle of the screen. If it is, give --origin centre "
    "--screen 1920 1080 with the screen's own size. If not, give --origin top-left."
)
_SMALL = (
    "its positions, which reach about {:.2g}, are too small for pixels. For PsychoPy's units, give --position-unit "
    "height, or --position-unit norm. For degrees or centimetres, give the pixels in one of them with --scale."
)
_FEWEST = 20  # Positions, to judge by.
_LEAST_PIXELS = 50  # Gaze in degrees or centimetres stays below this.


def on_screen(recording: Recording, screen: Size | None, reading: Reading | None = None) -> Recording:
    """Turn positions into pixels from the top left, as far as the file and the user's options tell how.

    `screen` serves where neither gives one. Where they do not tell enough, positions stay as they are, and
    `coordinates.doubt` and a note say what is needed.
    """
    reading, stated = reading or Reading(), recording.coordinates
    notes = [note for note in recording.notes if note != _sentence(stated.doubt)]
    own = recording.screen_px
    size = (given[0], given[1]) if (given := reading.screen or own or screen) else None
    if own and own != size:
        notes.append(
            "The file says that the screen had {} x {} pixels, not {} x {}.".format(*own, *size or own)
        )
    if reading.lost is not None:
        recording = _without(recording, reading.lost)
    unit, origin, doubt = _settled(recording, reading)
    if unit == "fraction" and not (stated.unit or reading.position_unit) and size:
        notes.append(
            "Positions run from 0 to 1, so they were taken as fractions of the screen. See --position-unit."
        )
    scale = np.full(2, reading.scale or 1.0)
    if not doubt and unit == "norm":
        unit, scale = "fraction", scale / 2
    if not doubt and not size and unit != "fraction" and origin != "top-left":
        doubt = _NO_SCREEN.format(str(origin).replace("-", " "), origin)
        if reading.origin or reading.position_unit or reading.scale:
            raise GazemixError(f"{recording.path}: {doubt}")
    if not doubt:
        extent = np.array(size or (1, 1), float)
        scale *= {"fraction": extent, "height": extent[1]}.get(str(unit), 1)
        shift = {"centre": extent / 2, "bottom-left": extent * (0, 1)}.get(str(origin), np.zeros(2))
        recording = _moved(recording, scale * (1, 1 if origin == "top-left" else -1), shift)
        unit, origin, doubt = (
            ("fraction", "top-left", _FRACTIONS)
            if unit == "fraction" and not size
            else ("px", "top-left", "")
        )
    notes += [_sentence(doubt)] * bool(doubt)
    return replace(
        recording, screen_px=size, coordinates=Coordinates(unit, origin, doubt), notes=tuple(notes)
    )


def _settled(recording: Recording, reading: Reading) -> tuple:
    """Return the unit and the origin, from the options, the format or the numbers, or else what is in doubt."""
    stated = recording.coordinates
    unit = reading.position_unit or ("px" if reading.scale else stated.unit)
    origin = reading.origin or ("centre" if reading.position_unit in ("height", "norm") else stated.origin)
    if stated.doubt == GLASSES and not reading.origin:
        return None, origin, GLASSES
    if unit and origin:
        return unit, origin, ""
    table = recording.samples if len(recording.samples) else recording.fixations
    x, y = (table[axis].to_numpy()[:: len(table) // 20_000 + 1] for axis in "xy")
    x, y = x[np.isfinite(x)], y[np.isfinite(x)]
    if len(x) <= (0 if stated.origin == "centre" else _FEWEST):
        return unit or "px", origin or "top-left", ""
    if not origin:
        leftward, upward = np.mean(x < 0), np.mean(y < 0)
        if min(leftward, upward) > 0.1 or max(leftward, upward) > 0.35:
            return unit, None, _NEGATIVE.format(np.mean((x < 0) | (y < 0)))
    reach = np.percentile(np.maximum(abs(x), abs(y)), [90, 99])
    if unit or reach[1] >= _LEAST_PIXELS:
        return unit or "px", origin or "top-left", ""
    if origin in (None, "top-left") and reach[0] <= 1.5:
        return "fraction", "top-left", ""
    return ("px", origin, "") if reading.origin == "top-left" else (None, origin, _SMALL.format(reach[1]))


def _moved(recording: Recording, scale: np.ndarray, shift: np.ndarray) -> Recording:
    def moved(table: pd.DataFrame) -> pd.DataFrame:
        axes = {axis: table[axis].to_numpy() * factor for axis, factor in zip("xy", scale, strict=True)}
        for values, offset in zip(axes.values(), shift, strict=True):
            if offset:
                values += offset
        return pd.DataFrame(dict(table.items()) | axes, copy=False)

    if (scale == 1).all() and not shift.any():
        return recording
    return replace(recording, samples=moved(recording.samples), fixations=moved(recording.fixations))


def _without(recording: Recording, code: float) -> Recording:
    samples = recording.samples
    lost = (samples["x"] == code) | (samples["y"] == code)
    return replace(recording, samples=samples.assign(x=samples["x"].mask(lost), y=samples["y"].mask(lost)))


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
