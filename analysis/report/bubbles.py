"""A classification map's files, and its part of a report."""

from dataclasses import asdict, fields
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from gazemix.analysis.bubbles.logs import Records, staircase_table, staircase_warnings
from gazemix.analysis.bubbles.maps import LOCAL_SPREAD, BandMap
from gazemix.analysis.bubbles.masks import Plane
from gazemix.analysis.bubbles.result import ClassificationMap
from gazemix.analysis.bubbles.stat4ci import FORMING_Z, Cluster
from gazemix.analysis.io.output import write_csv
from gazemix.analysis.plot import overlays
from gazemix.analysis.plot.style import Image
from gazemix.analysis.report.page import Block, Chooser, Gallery, Panel, Table, Text
from gazemix.stimuli.pictures import Picture, resize

_MOST_PORTRAITS = 60
_PORTRAITS_ACROSS = 5
_STEADY = 0.5  # A split-half reliability below which a map's outline should not be interpreted.


def write_map(
    result: ClassificationMap, out: Path, picture: Picture | None, difference: Plane | None
) -> list[Block]:
    """Write every number and picture in `out`, and return the report's blocks."""
    out.mkdir(parents=True, exist_ok=True)
    np.save(out / "map.npy", result.map)
    write_csv(result.clusters, out / "clusters.csv", digits=6)
    write_csv(pd.DataFrame([result.summary]), out / "summary.csv", digits=6)
    if picture is None:
        picture = np.dstack([np.where(result.leading.searched, np.uint8(110), np.uint8(40))] * 3)
    backdrop = overlays.thumbnail(picture, 480)
    blocks: list[Block] = [Text(f"{result.verdict.capitalize()}. {result.finding}")]
    if len(result.clusters):
        regions = result.clusters.astype({"x": int, "y": int})
        blocks.append(Table(regions, "Significant regions, in image pixels.", digits=3))
    if not result.has_bands:
        return blocks + _band_blocks(result, result.bands[1], out, backdrop, difference)
    panels = []
    for number, band in sorted(result.bands.items(), key=lambda each: not each[1].regions):
        folder = out / f"band-{number}"
        folder.mkdir()
        np.save(folder / "map.npy", band.map)
        title = f"Band {number}: {band.verdict} (p = {band.p:.3f})"
        panels.append(Panel(title, _band_blocks(result, band, folder, backdrop, difference)))
    return [*blocks, Chooser("Band (1 is the finest)", panels)]


def _band_blocks(
    result: ClassificationMap, band: BandMap, out: Path, backdrop: Picture, difference: Plane | None
) -> list[Block]:
    # Noise must not be stretched until it looks like a finding, so the scale reaches at least the threshold.
    peak = max(float(band.map.max()), band.threshold_z)
    draw = overlays.heat if result.settings.method == "model" else overlays.signed

    def shown(name: str, drawn: Picture, caption: str) -> Image:
        image = overlays.encode(drawn, caption, quality=88)
        (out / f"{name}.jpg").write_bytes(image.data)
        return image

    main = overlays.outline(draw(backdrop, band.map, peak), band.significant)
    images = [shown("map", main, f"The map, up to z = {peak:.1f}. Any significant regions are outlined.")]
    if band.speed_weight:
        np.save(out / "accuracy_map.npy", band.accuracy_map)
        caption = "From accuracy only, without response times, on the same scale."
        images.append(shown("accuracy_map", draw(backdrop, band.accuracy_map, peak), caption))
    if band.proportion is not None:
        np.save(out / "proportion.npy", resize(band.proportion, band.grid.size))
        overall = float(result.trials.correct.mean())
        caption = (
            f"The proportion plane, from {np.nanmin(band.proportion):.2f} (blue) to "
            f"{np.nanmax(band.proportion):.2f} (orange), about the overall accuracy of {overall:.2f}."
        )
        images.append(shown("proportion", overlays.signed(backdrop, band.proportion - overall), caption))
    if difference is not None:
        images.append(
            shown("difference", overlays.heat(backdrop, difference), "Where the pictures' pixels differ.")
        )
    return [Gallery(images), *_speed(band), *_stat4ci(band, out), *_trust(result, band, out, backdrop)]


def _speed(band: BandMap) -> list[Block]:
    if band.speed_correlation is None:
        return []
    use = (
        f"so speed has a weight of {band.speed_weight:.2f} beside 1 for accuracy"
        if band.speed_weight
        else "so response times are not used"
    )
    return [Text(f"Speed correlates with accuracy at r = {band.speed_correlation:z.2f}, {use}.")]


def _stat4ci(band: BandMap, out: Path) -> list[Block]:
    if band.stat4ci is None:
        return []
    table = pd.DataFrame(
        map(asdict, band.stat4ci.clusters), columns=[field.name for field in fields(Cluster)]
    )
    limits = {
        "pixel_threshold": band.stat4ci.pixel_threshold,
        "cluster_size_px": band.stat4ci.cluster_size_px,
    }
    write_csv(table, out / "stat4ci_clusters.csv", digits=6)
    write_csv(pd.DataFrame([limits]), out / "stat4ci_thresholds.csv", digits=6)
    text = (
        f"Stat4Ci's pixel test needs z above {band.stat4ci.pixel_threshold:.2f}, and its cluster test more than "
        f"{band.stat4ci.cluster_size_px:,.1f} px above z = {FORMING_Z}. The verdict rests on the permutation "
        f"test, which needs z above {band.threshold_z:.2f}."
    )
    return (
        [Text(text), Table(table, "Clusters that pass either Stat4Ci test.")] if len(table) else [Text(text)]
    )


def _trust(result: ClassificationMap, band: BandMap, out: Path, backdrop: Picture) -> list[Block]:
    trials, trust = result.trials, band.trust
    counts = np.bincount(trials.participant)
    table = pd.DataFrame(
        {
            "number": np.arange(1, len(counts) + 1),
            "participant": trials.names,
            "trials": counts,
            "accuracy": np.bincount(trials.participant, trials.correct) / counts,
            "bubbles": np.bincount(trials.participant, trials.counts) / counts,
            "agreement": trust.agreement,
        }
    )
    write_csv(table, out / "participants.csv", digits=4)
    np.save(out / "participant_maps.npy", trust.maps)
    text = f"Split-half reliability is {trust.reliability:z.2f}. "
    if len(counts) == 1:
        text += "With one participant, the map says nothing about other people."
    else:
        text += (
            f"Consensus is {trust.consensus:z.2f}: the mean correlation of a participant's map with everyone "
            f"else's. It is positive for {(trust.agreement > 0).sum()} of {len(counts)} participants."
        )
    blocks: list[Block] = [Text(text)]
    if band.regions and trust.reliability < _STEADY:
        text = "Two halves of the data give rather different maps. Trust the regions, but not the map's finer shape."
        blocks.append(Text(text, "warning"))
    caption = (
        f"Each participant's own z map, from -{band.threshold_z:.1f} (blue) to {band.threshold_z:.1f} (orange), "
        "numbered as in the table."
    )
    sheet = overlays.encode(_sheet(backdrop, trust.maps[:_MOST_PORTRAITS], band.threshold_z), caption)
    return [*blocks, sheet, Table(table, "Participants, with their mean number of bubbles.")]


def _sheet(backdrop: Picture, maps: Plane, peak: float) -> Picture:
    small = overlays.thumbnail(backdrop, 190)
    tiles = [overlays.signed(small, plane, peak) for plane in maps]
    for number, tile in enumerate(tiles, start=1):
        cv2.rectangle(tile, (0, 0), (26, 17), (255, 255, 255), cv2.FILLED)
        cv2.putText(tile, str(number), (2, 13), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (0, 0, 0), 1, cv2.LINE_AA)
    tiles += [np.full_like(small, 255)] * (-len(tiles) % _PORTRAITS_ACROSS)
    framed = np.pad(tiles, ((0, 0), (0, 4), (0, 4), (0, 0)), constant_values=255)
    return np.vstack([np.hstack(list(row)) for row in np.split(framed, len(tiles) // _PORTRAITS_ACROSS)])


def methods_text(result: ClassificationMap) -> str:
    """State the settings and references that were really used."""
    settings = result.settings
    if settings.method == "classic":
        estimate = (
            "The classification map is the z map of the correlation between mask and accuracy (Gosselin & Schyns, "
            "2001), with the pixel and cluster tests of Chauvin, Worsley, Schyns, Arguin and Gosselin (2005) beside it."
        )
    else:
        timed = any(band.speed_weight for band in result.bands.values())
        score = "accuracy and, as far as it predicted accuracy, speed" if timed else "accuracy"
        estimate = (
            f"The classification map (Gosselin & Schyns, 2001) was estimated by regressing {score} on the masks, as "
            "a sum of single effects (Wang, Sarkar, Carbonetto & Stephens, 2020) over non-negative Gaussian blobs "
            "of several widths, alone or with a mirror twin."
        )
    return (
        f"{estimate} Each participant's mean and the amount revealed were regressed out. Regions were tested "
        f"one-sided against the largest z of {settings.permutations:,} permutations among trials with similar "
        f"numbers of bubbles, at a family-wise error rate of {settings.alpha:g}"
        f"{', shared among the bands' if result.has_bands else ''}. A significant map was called local if its "
        f"effect was spread over at most {LOCAL_SPREAD:.0%} of the area searched, and diffuse otherwise."
    )


def staircase_blocks(records: Records, out: Path) -> list[Block]:
    """Write `staircases.csv` in `out`, and return its warnings and table."""
    table = staircase_table(records)
    write_csv(table, out / "staircases.csv", digits=4)
    caption = (
        "Staircases, in shares of trials. Late means the second half; visible is the share of the picture."
    )
    return [*(Text(text, "warning") for text in staircase_warnings(table)), Table(table, caption)]
