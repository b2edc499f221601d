"""`gazemix refit`."""

from pathlib import Path

from gazemix.options import TableGroup, read_data, say_dropped


def command(
    *,
    images: Path,
    fixations: Path,
    out: Path,
    ppd: float | None = None,
    backbone: str | None = None,
    table: TableGroup = None,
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
        Pixels of the pictures per degree. A table that gazemix wrote gives it itself.
    out
        The folder for readout.npz, which `gazemix saliency --readout` takes, and the cross-validated scores.csv.
    backbone
        A vision transformer's name on Hugging Face, or its folder. By default facebook/dinov2-small.
    from_scratch
        Do not start from the shipped readout. Another backbone always starts from scratch.
    """
    from gazemix.analysis.pretrained import require_extra

    require_extra()
    from gazemix.analysis.saliency.refit import REFITTED

    say_dropped(data := read_data(fixations, images, ppd, table))
    scores = data.refit(out, backbone=backbone, from_scratch=from_scratch)
    means = scores.groupby("model")[["nss", "information_gain"]].mean()
    print("On pictures left out of the fit:")
    for name, nss, bits in means.itertuples():
        print(f"  {name}: NSS {nss:.2f}, {bits:.2f} bits per fixation over a uniform map")
    if means["information_gain"].idxmax() != REFITTED:
        print("The shipped readout predicts these fixations better. Keep to it.")
    print(f"Wrote {out / 'readout.npz'}")
