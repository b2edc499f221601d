"""Is the real screen the one that the study describes?"""

from collections.abc import Callable

import numpy as np

from gazemix.protocols.geometry import Screen

_WARM_UP_FLIPS, _TIMED_FLIPS = 15, 60
_FASTEST_MONITOR_HZ = 1000


def measure_refresh(flip: Callable[[], float]) -> float | None:
    """Return the rate of flips, or None if they follow no monitor's steady refresh."""
    intervals = np.diff([flip() for _ in range(_WARM_UP_FLIPS + _TIMED_FLIPS)][_WARM_UP_FLIPS:])
    usual = np.median(intervals)
    steady = intervals[np.abs(intervals - usual) < 0.15 * usual]
    if len(steady) < 0.8 * len(intervals) or usual < 1 / _FASTEST_MONITOR_HZ:
        return None
    return round(float(1 / steady.mean()), 3)


def screen_faults(
    screen: Screen,
    window_px: tuple[int, int],
    framebuffer_px: tuple[int, int],
    measured_hz: float | None,
    monitors: int,
) -> tuple[str, ...]:
    """Say all that is wrong with a full-screen window. Asked for an absent monitor, PsychoPy takes the first."""
    absent = f"[screen] number is {screen.number}, but the last monitor is number {monitors - 1}. Connect it."
    faults = (
        absent if screen.number >= monitors else None,
        _size_fault(screen, window_px, framebuffer_px),
        refresh_fault(screen, measured_hz),
    )
    return tuple(filter(None, faults))


def refresh_fault(screen: Screen, measured_hz: float | None) -> str | None:
    """Say what is wrong with a measured refresh rate, if anything."""
    if measured_hz is None:
        return (
            "The screen's refresh cannot be measured, so exposures cannot be counted in frames. Turn on "
            "vertical sync in the graphics driver, close other programs, and do not mirror the screen."
        )
    if abs(measured_hz / screen.refresh_hz - 1) > 0.03:
        return (
            f"The screen refreshes at {measured_hz:.0f} Hz, but [screen] refresh_hz is {screen.refresh_hz:g}. "
            "Correct the monitor's mode or the study file, and check that vertical sync is on."
        )
    return None


def _size_fault(screen: Screen, window_px: tuple[int, int], framebuffer_px: tuple[int, int]) -> str | None:
    """Say what is wrong with a full-screen window's size, if anything."""
    window, wanted = "{} x {}".format(*window_px), "{} x {}".format(*screen.size)
    if window_px != framebuffer_px:
        return (
            f"The window is {window}, but it is drawn with {framebuffer_px[0]} x {framebuffer_px[1]} pixels "
            "(a Retina or HiDPI mode), so pictures and gaze would not share one pixel space. Use an unscaled mode."
        )
    if window_px == screen.size:
        return None
    across, down = (100 * side / found for side, found in zip(screen.size, window_px, strict=True))
    if across > 100 and abs(across - down) < 0.5 and abs(across - 25 * round(across / 25)) < 0.5:
        cause = f"The system's display scaling is probably {across:.0f} %: set it to 100 %."
    else:
        cause = "Check the monitor's resolution, and [screen] number if there are several monitors."
    return f"The window is {window} px, but the study's screen is {wanted}. {cause}"
