"""Tables of rectangles on pictures: a search's targets, or named regions."""

from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gazemix.analysis.io.tables import Sheet, read_table
from gazemix.protocols.picture_files import PICTURE_SUFFIXES

if TYPE_CHECKING:
    import pandas as pd

_BOX = ("left", "top", "width", "height")


class Boxes:
    """Rows of `image, left, top, width, height`, in pixels, and of any `more` columns."""

    def __init__(self, source: "Path | str | pd.DataFrame", more: Sequence[str] = ()) -> None:
        self.sheet: Sheet = read_table(
            Path(source) if isinstance(source, str) else source, required=["image", *_BOX, *more]
        )
        self.images = np.array([_stem(cell) for cell in self.sheet.text("image")], object)
        self.boxes = np.column_stack([self.sheet.numbers(column) for column in _BOX])
        for column, sizes in zip(_BOX[2:], self.boxes.T[2:], strict=True):
            if (sizes <= 0).any():
                raise self.sheet.error(int((sizes <= 0).argmax()), column, "a size must be above 0. Mend it.")

    def on(self, image: str, shape: Sequence[int]) -> dict[int, NDArray[np.intp]]:
        """Return left, top, right and bottom within a picture of `shape`, by the row's position in the table."""
        found = {}
        for position in np.flatnonzero(self.images == image).tolist():
            start, extent = self.boxes[position].reshape(2, 2)
            corners = np.clip([np.floor(start), np.ceil(start + extent)], 0, (shape[1], shape[0]))
            if (outside := corners[0] == corners[1]).any():
                raise self.sheet.error(
                    position,
                    _BOX[int(outside.argmax())],
                    f"this box lies off its {shape[1]} x {shape[0]} picture. Give pixels from the top left.",
                )
            found[position] = corners.ravel().astype(np.intp)
        return found


def _stem(cell: str) -> str:
    path = PureWindowsPath(cell)  # Takes either kind of slash.
    return path.stem if path.suffix.lower() in PICTURE_SUFFIXES else path.name
