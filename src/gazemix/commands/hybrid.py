"""`gazemix hybrid`."""

from pathlib import Path

from gazemix.protocols.errors import GazemixError


def command(
    coarse: Path, fine: Path, /, *, ppd: float, out: Path, low_cpd: float = 2.0, high_cpd: float = 6.0
) -> None:
    """Make a hybrid picture: the low frequencies of one scene with the high ones of another.

    Example: `gazemix hybrid coast.jpg street.jpg --ppd 30 --out my-study/images/coast-street.png`

    Parameters
    ----------
    coarse
        The picture that gives its low frequencies.
    fine
        The picture, of the same size, that gives its high frequencies.
    ppd
        The pictures' width in pixels, divided by the width in degrees at which the hybrid will be shown.
    out
        A new PNG file. In a study's folder of pictures it is a stimulus like any other.
    low_cpd
        The coarse picture keeps half its amplitude at this many cycles per degree.
    high_cpd
        The same for the fine picture.
    """
    from PIL import Image

    from gazemix.analysis.io.output import staged_file
    from gazemix.stimuli.hybrids import hybrid
    from gazemix.stimuli.pictures import load_picture

    if out.suffix.lower() != ".png":
        raise GazemixError(f"{out}: end the name in .png. Lossy formats would alter the fine picture.")
    result = hybrid(load_picture(coarse), load_picture(fine), ppd, low_cpd, high_cpd)
    with staged_file(out, "hybrid", inputs=[coarse, fine]) as file:
        Image.fromarray(result.picture).save(file, compress_level=1)
        if out.is_file() and out.read_bytes() != file.read_bytes():
            raise GazemixError(
                f"{out}: this file exists, and may be a stimulus in use. Remove it, or choose another name."
            )
    height, width = result.picture.shape[:2]
    print(
        f"Wrote {out}. Show it at {width / ppd:.1f} x {height / ppd:.1f} degrees. "
        f"{result.clipped:.1%} of its pixels were clipped at black or white."
    )
