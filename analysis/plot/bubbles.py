"""Classification maps, staircases and power, drawn. Reports get raster images, which threads can paint."""

from collections.abc import Callable, Mapping
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from gazemix.analysis.bubbles.logs import Records
from gazemix.analysis.bubbles.maps import BandMap, BubblesMap
from gazemix.analysis.bubbles.masks import Plane
from gazemix.analysis.bubbles.power import PowerCurve
from gazemix.analysis.plot import overlays
from gazemix.analysis.plot.style import Chart, Image, chart
from gazemix.stimuli.pictures import Picture, resize

Painter = Callable[[Picture, NDArray, float], Picture]

_SIDE_PX = 480
_PORTRAITS_ACROSS = 5
_MOST_LINES = 6
_RUNNING_TRIALS = 40
_FEWEST_TRIALS = 10
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def backdrop_of(result: BubblesMap, picture: Picture | None) -> Picture:
    """Return what maps are drawn on: a small copy of the picture, or without one the area that was searched."""
    if picture is None:
        picture = np.dstack([np.where(result.leading.searched, np.uint8(110), np.uint8(40))] * 3)
    return overlays.thumbnail(picture, _SIDE_PX)


def map_chart(result: BubblesMap, picture: Picture | None) -> Chart:
    """Draw each band's map on the picture, with its regions numbered and one colour bar."""
    from matplotlib import patheffects

    width, height = result.trials.size
    extent, top = (0, width, height, 0), max(map(_top, result.bands.values()))
    model = result.settings.method == "model"
    rim = [patheffects.withStroke(linewidth=2.5, foreground="black")]
    side_in = (2.4 if len(result.bands) > 1 else 4.5) / max(width, height)
    with chart(len(result.bands) * width * side_in + 1.6, height * side_in + 0.9) as drawing:
        drawing.figure.set_layout_engine("compressed")
        panels = drawing.figure.subplots(1, len(result.bands), sharey=True, squeeze=False)[0]
        for axes, (number, band) in zip(panels, result.bands.items(), strict=True):
            if picture is not None:
                axes.imshow(
                    cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), "gray", vmin=0, vmax=255, extent=extent
                )
            image = axes.imshow(
                np.where(band.searched, band.map, np.nan),
                "viridis" if model else "PuOr_r",
                vmin=0 if model else -top,
                vmax=top,
                alpha=1 if picture is None else 0.65,
                extent=extent,
            )
            for label, region in enumerate(band.regions, start=1):
                for x, y in (path.T for path in _borders(band.labels == label)):
                    axes.plot(x, y, "w-" if region.claimed else "w:", linewidth=1, path_effects=rim)
                name = str(_first_number(result, band) + label - 1)
                axes.annotate(
                    name, _beside(band, label), color="white", path_effects=rim, va="center", ha="center"
                )
            title = f"Band {number}: {band.verdict}" if result.has_bands else band.verdict.capitalize()
            axes.set(title=title, xlabel="x (px)", xlim=extent[:2], ylim=extent[2:])
        panels[0].set_ylabel("y (px)")
        drawing.figure.colorbar(image, ax=panels, label=f"Help to the decision ({'fitted ' * model}z)")
        return drawing


def map_picture(
    result: BubblesMap, band: BandMap, backdrop: Picture, *, accuracy_only: bool = False
) -> Picture:
    """Paint a band's map above its colour bar. Claimed regions are outlined, and the others dotted."""
    paint = overlays.heat if result.settings.method == "model" else overlays.signed
    drawn = paint(backdrop, band.accuracy_map if accuracy_only else band.map, top := _top(band))
    if not accuracy_only and band.regions:
        size = result.trials.size
        drawn = overlays.outline(drawn, band.significant)
        for path in _borders(band.labels > len(band.claimed)):
            step = max(1, round(7 * size[0] / backdrop.shape[1]))
            drawn = overlays.dots(drawn, path[::step] / size, 1, (255, 255, 255))
        places = np.array([_beside(band, label + 1) for label in range(len(band.regions))]) / size
        first = _first_number(result, band)
        drawn = overlays.badges(drawn, places, range(first, first + len(places)))
    return _with_colour_bar(drawn, paint, top)


def proportion_picture(proportion: Plane, overall: float, backdrop: Picture) -> Picture:
    """Paint the proportion plane about the `overall` accuracy."""
    top = max(0.01, float(np.nanmax(np.abs(proportion - overall))))
    return _with_colour_bar(
        overlays.signed(backdrop, proportion - overall, top), overlays.signed, top, overall, 2
    )


def participants_picture(maps: Plane, top: float, backdrop: Picture) -> Picture:
    """Paint each participant's z map, numbered from 1, on one sheet."""
    small = overlays.thumbnail(backdrop, 190)
    tiles = [overlays.signed(small, plane, top) for plane in maps]
    for number, tile in enumerate(tiles, start=1):
        cv2.rectangle(tile, (0, 0), (26, 17), (255, 255, 255), cv2.FILLED)
        cv2.putText(tile, str(number), (2, 13), _FONT, 0.45, (0, 0, 0), 1, cv2.LINE_AA)
    tiles += [np.full_like(small, 255)] * (-len(tiles) % _PORTRAITS_ACROSS)
    framed = np.pad(tiles, ((0, 0), (0, 4), (0, 4), (0, 0)), constant_values=255)
    sheet = np.vstack([np.hstack(list(row)) for row in np.split(framed, len(tiles) // _PORTRAITS_ACROSS)])
    return _with_colour_bar(sheet, overlays.signed, top)


def staircase_chart(records: Records, target: float, who: str, file: Path) -> Image:
    """Plot a few participants' bubble count, visible area and running accuracy."""
    with chart(10, 2.7) as drawing:
        count, visible, accuracy = drawing.figure.subplots(1, 3)
        for name, trials in islice(records.items(), _MOST_LINES):
            main = [trial for trial in trials if trial.phase == "main"]
            number = np.arange(1, len(main) + 1)
            counts = [len(trial.centres) if trial.bands is None else trial.bands.count(1) for trial in main]
            right = np.convolve([trial.correct for trial in main], np.ones(_RUNNING_TRIALS))[: len(main)]
            count.plot(number, counts, linewidth=0.9, label=name)
            visible.plot(number, [100 * trial.visible for trial in main], linewidth=0.9)
            share = right / np.minimum(number, _RUNNING_TRIALS)
            accuracy.plot(number[_FEWEST_TRIALS:], 100 * share[_FEWEST_TRIALS:], linewidth=0.9)
        accuracy.axhline(100 * target, color="black", linestyle="--", linewidth=1)
        count.set(xlabel="Trial", ylabel="Bubbles", ylim=(0, None))
        visible.set(xlabel="Trial", ylabel="Visible area (%)", ylim=(0, None))
        accuracy.set(xlabel="Trial", ylabel=f"Right in the last {_RUNNING_TRIALS} trials (%)", ylim=(0, 102))
        drawing.figure.legend(loc="outside right center")
        return drawing.image(f"The staircases of {who}. The dashed line is the target.", file)


def power_chart(
    curves: Mapping[str, PowerCurve], wanted: float, participants: int, trials: int, file: Path
) -> Image:
    """Plot power against participants and against trials, the other being as planned."""
    fewest = next(iter(curves.values())).fewest
    people, lengths = np.arange(1, 4 * max(participants, fewest) + 1), np.linspace(trials / 8, 3 * trials, 60)
    with chart(10, 2.9) as drawing:
        by_people, by_trials = drawing.figure.subplots(1, 2, sharey=True)
        for name, curve in curves.items():
            powers = np.array([100 * curve.power(count, trials) for count in people.tolist()])
            (line,) = by_people.plot(people[fewest - 1 :], powers[fewest - 1 :], label=name)
            by_people.plot(people[: fewest - 1], powers[: fewest - 1], ".", color=line.get_color())
            by_trials.plot(lengths, [100 * curve.power(participants, length) for length in lengths])
        by_people.axvspan(0, fewest - 0.5, color="0.93", zorder=0, label="a claim about these people only")
        for axes, planned in ((by_people, participants), (by_trials, trials)):
            axes.axhline(100 * wanted, color="black", linestyle="--", linewidth=1)
            axes.axvline(planned, color="grey", linestyle=":", linewidth=1)
        by_people.set(xlabel=f"Participants, with {trials} trials each", ylabel="Power (%)")
        by_people.set(xlim=(0, None), ylim=(0, 102))
        by_trials.set(xlabel=f"Trials each, with {participants} participants")
        drawing.figure.legend(loc="outside right center")
        return drawing.image(
            "Power: the chance that the study claims a region. Dotted lines are the plan.", file
        )


def _top(band: BandMap) -> float:
    """Noise must not be stretched until it looks like a finding, so a scale reaches at least the threshold."""
    return max(float(band.map.max()), band.threshold_z)


def _first_number(result: BubblesMap, band: BandMap) -> int:
    """Regions are numbered through all bands, as the rows of their table."""
    return next(number for number, each in enumerate(result.regions, start=1) if each is band.regions[0])


def _borders(inside: NDArray[np.bool_]) -> list[NDArray]:
    contours, _ = cv2.findContours(inside.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    return [np.vstack([contour[:, 0], contour[0]]) + 0.5 for contour in contours]


def _beside(band: BandMap, label: int) -> tuple[float, float]:
    """Return a place for a region's number: just above it, or else below, so that a small one stays in sight."""
    (height, width), gap = band.labels.shape, max(band.labels.shape) / 32
    x = band.regions[label - 1].x
    rows = np.flatnonzero(band.labels[:, int(x)] == label)
    y = rows[0] - gap if rows[0] > 2 * gap else min(rows[-1] + gap, height - gap)
    return float(np.clip(x, gap, width - gap)), float(y)


def _with_colour_bar(
    drawn: Picture, paint: Painter, top: float, middle: float = 0, digits: int = 1
) -> Picture:
    """Add the scale of a painted map below it, in the painter's own colours."""
    low, width = 0 if paint is overlays.heat else -top, min(drawn.shape[1], _SIDE_PX)
    strip = np.full((44, drawn.shape[1], 3), 255, np.uint8)
    ramp = resize(np.linspace(low, top, 256, dtype=np.float32)[None], (width, 14))
    strip[5:19, :width] = paint(np.full((14, width, 3), 110, np.uint8), ramp, top)
    for share in (0, 0.5, 1):
        text = f"{middle + low + share * (top - low):z.{digits}f}"
        (length, _), _ = cv2.getTextSize(text, _FONT, 0.6, 1)
        cv2.putText(strip, text, (round(share * (width - length)), 38), _FONT, 0.6, (0, 0, 0), 1, cv2.LINE_AA)
    return np.vstack([drawn, strip])
