"""The pictures of one view: fixations, maps, residuals, Gaussian modes and the BIC curve."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from gazemix.analysis.mixture.gaussians import GaussianFit
from gazemix.analysis.mixture.grid import Density, Floats, Grid, normalise
from gazemix.analysis.plot import overlays
from gazemix.analysis.plot.style import COLOURS
from gazemix.analysis.report.page import template
from gazemix.protocols.text import file_stem
from gazemix.stimuli.pictures import Picture

FIXATIONS, DENSITY, MODEL, RESIDUAL = "fixations.jpg", "density.jpg", "model.jpg", "residual.jpg"
GAUSSIANS, ARRAYS = "gaussians.svg", "maps.npz"
_SMALL_PX = 400


def factor_file(factor: str) -> str:
    return f"factor-{file_stem(factor)}.jpg"


def draw_view(
    preview: Picture,
    grid: Grid,
    xy: Floats,
    density: Density,
    maps: Mapping[str, Density],
    weights: Mapping[str, float],
    gaussians: GaussianFit | None,
    fovea_deg: float,
    out: Path,
) -> None:
    """Write a view's pictures, and its maps as arrays. `density` is the Parzen density of its fixations."""
    coarse = {name: normalise(grid.resample(maps[name]) + 1e-30) for name in weights}
    model = np.sum([weights[name] * coarse[name] for name in weights], axis=0)
    # Blurred like the fixations, or every sharp map would leave a ring.
    residual = density - grid.blur(model, fovea_deg)
    peak = float(density.max())
    pictures = {
        FIXATIONS: overlays.dots(preview, xy / grid.size),
        DENSITY: overlays.heat(preview, density),
        MODEL: overlays.heat(preview, model, max(peak, float(model.max()))),
        RESIDUAL: overlays.signed(preview, residual, peak),
    }
    pictures |= {
        factor_file(name): overlays.heat(preview, coarse[name]) for name in weights if name != "random"
    }
    quality = 60 if max(preview.shape) < _SMALL_PX else 80
    for name, picture in pictures.items():
        (out / name).write_bytes(overlays.encode(picture, "", quality).data)
    arrays = {f"factor_{name}": values for name, values in coarse.items()}
    arrays |= {"fixations": density, "model": model, "residual": residual}
    np.savez(out / ARRAYS, allow_pickle=False, **{name: a.astype(np.float32) for name, a in arrays.items()})
    if gaussians:
        photo = overlays.encode(preview, "", quality).data
        (out / GAUSSIANS).write_text(_gaussians_svg(gaussians, grid.size, photo), "utf-8")


def _gaussians_svg(fit: GaussianFit, size: tuple[int, int], photo: bytes) -> str:
    """Draw the modes beside the BIC curve. A template is a hundred times quicker than a chart, picture by picture."""
    scale = min(400 / size[0], 300 / size[1])
    modes = []
    for weight, mean, covariance in zip(fit.weights, fit.means * scale, fit.covariances, strict=True):
        variances, axes = np.linalg.eigh(covariance)
        minor, major = np.sqrt(variances) * scale
        modes.append((weight, *mean, major, minor, np.degrees(np.arctan2(axes[1, 1], axes[0, 1]))))
    worst = max(max(candidate.bic for candidate in fit.candidates) - fit.bic, 1)
    curves = [
        (label, colour, [(c.k, (c.bic - fit.bic) / worst) for c in fit.candidates if c.uniform == uniform])
        for uniform, label, colour in (
            (False, "Gaussians only", COLOURS[0]),
            (True, "with a uniform mode", COLOURS[3]),
        )
    ]
    width, height = size[0] * scale, size[1] * scale
    return template("gaussians.svg").render(
        photo=photo, width=width, height=height, modes=modes, curves=curves, worst=worst
    )
