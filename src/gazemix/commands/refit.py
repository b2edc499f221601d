"""`gazemix refit`."""

from pathlib import Path
from typing import Literal


def command(
    *,
    images: Path,
    fixations: Path,
    ppd: float,
    out: Path,
    backbone: str | None = None,
    first: Literal["auto", "keep", "drop"] = "auto",
    screen: tuple[int, int] | None = None,
    from_scratch: bool = False,
) -> None:
    """Fit the learned saliency model to your own fixations. Needs the `learned` extra.

    Example: `gazemix refit --images scenes --fixations fixations.csv --ppd 24 --out mine`

    Parameters
    ----------
    images
        The folder of pictures.
    fixations
        A table of image, participant, x, y, as for `gazemix fit`.
    ppd
        Pixels of the pictures per degree.
    out
        The folder for readout.npz, which `gazemix saliency --readout` takes, and the cross-validated scores.csv.
    backbone
        A vision transformer's name on Hugging Face, or its folder. By default facebook/dinov2-small.
    first
        Each scanpath's first fixation. With auto it is dropped if the first ones lie on a central starting dot.
    screen
        For a tracker's report: the screen's width and height in pixels, on which the pictures were centred.
    from_scratch
        Do not start from the shipped readout. Another backbone always starts from scratch.
    """
    from gazemix.analysis.pretrained import require_extra

    require_extra()
    from gazemix.analysis.saliency.refit import REFITTED, refit_readout
    from gazemix.analysis.saliency.viewings import read_viewings

    scores = refit_readout(read_viewings(fixations, images, ppd, first, screen), out, backbone, from_scratch)
    means = scores.groupby("model")[["nss", "information_gain"]].mean()
    print("On pictures left out of the fit:")
    for name, nss, bits in means.itertuples():
        print(f"  {name}: NSS {nss:.2f}, {bits:.2f} bits per fixation over a uniform map")
    if means["information_gain"].idxmax() != REFITTED:
        print("The shipped readout predicts these fixations better. Keep to it.")
    print(f"Wrote {out / 'readout.npz'}")
