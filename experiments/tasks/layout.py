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
    """Centre one picture, or two on either side of a gap. `section` names the settings in errors."""
    sizes = [screen.fit(file_size(path), size_deg) for path in paths]
    shifts = [round((width + screen.extent_px(gap_deg)) / 2) if len(paths) == 2 else 0 for width, _ in sizes]
    width = max(size[0] + 2 * shift for size, shift in zip(sizes, shifts, strict=True))
    height = max(size[1] for size in sizes)
    if width > screen.width_px or height > screen.height_px:
        raise GazemixError(
            f"study.toml: [{section}] size_deg: showing {' and '.join(path.name for path in paths)} takes "
            f"{width} x {height} px, but the screen has {screen.width_px} x {screen.height_px}. "
            "Make size_deg smaller, or check [screen]."
        )
    return tuple(
        screen.place(size, side * shift) for size, shift, side in zip(sizes, shifts, (-1, 1), strict=False)
    )


def require_equal_sizes(paths: Sequence[Path]) -> None:
    """Refuse a pair that one mask cannot cover alike."""
    if len(set(map(file_size, paths))) > 1:
        found = " and ".join("{} is {} x {} px".format(path.name, *file_size(path)) for path in paths)
        raise GazemixError(
            f"{paths[0].parent}: the pictures of a pair must be equal in size, but {found}. "
            "Crop or scale them alike."
        )


def file_size(path: Path) -> tuple[int, int]:
    """Return a picture's width and height. They are remembered: finding a PNG's orientation means decoding it."""
    return _size(path, path.stat().st_mtime_ns)


@cache
def _size(path: Path, modified_ns: int) -> tuple[int, int]:
    return picture_size(path)
