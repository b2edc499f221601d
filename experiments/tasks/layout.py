"""Where pictures stand on the study's screen."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from gazemix.protocols.errors import GazemixError
from gazemix.protocols.geometry import Placement, Screen
from gazemix.stimuli.pictures import picture_size


def place_pictures(
    paths: Sequence[Path], screen: Screen, size_deg: tuple[float, float], section: str, gap_deg: float = 0
) -> tuple[Placement, ...]:
    """Centre one picture, or two of equal size side by side. `section` names the settings in errors."""
    sizes = [_size(path, path.stat().st_mtime_ns) for path in paths]
    if len(set(sizes)) > 1:
        found = " and ".join(f"{p.name} is {w} x {h} px" for p, (w, h) in zip(paths, sizes, strict=True))
        raise GazemixError(
            f"{paths[0].parent}: the pictures of a pair must be equal in size, but {found}. "
            "Crop or scale them alike."
        )
    width, height = screen.fit(sizes[0], size_deg)
    shift = round((width + screen.extent_px(gap_deg)) / 2) if len(paths) == 2 else 0
    if width + 2 * shift > screen.width_px or height > screen.height_px:
        raise GazemixError(
            f"study.toml: [{section}] size_deg: showing {' and '.join(path.name for path in paths)} takes "
            f"{width + 2 * shift} x {height} px, but the screen has {screen.width_px} x {screen.height_px}. "
            "Make size_deg smaller, or check [screen]."
        )
    return tuple(screen.place((width, height), side * shift) for side in (-1, 1)[: len(paths)])


@cache
def _size(path: Path, modified_ns: int) -> tuple[int, int]:
    """Remember sizes: finding a PNG's orientation means decoding it."""
    return picture_size(path)
