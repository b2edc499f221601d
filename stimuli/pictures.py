"""Load a picture the same way for display and for analysis."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, ImageOps

from gazemix.protocols.errors import GazemixError
from gazemix.protocols.limits import MAX_PHOTOGRAPH_PIXELS, require_file

Picture = NDArray[np.uint8]  # Height x width x 3, sRGB.
GREY = (128, 128, 128)


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """Open an image file without decoding it. Any failure inside the block is reported as this file's."""
    require_file(path)
    too_large = GazemixError(f"{path}: over the limit of {MAX_PHOTOGRAPH_PIXELS:,} pixels. Scale it down.")
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(path)
        with image:
            if image.width * image.height > MAX_PHOTOGRAPH_PIXELS:
                raise too_large
            if (
                image.format == "EPS"
            ):  # Whatever the file's ending, Pillow would hand it to Ghostscript to run.
                raise OSError("it is a PostScript program")
            yield image
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ImageCms.PyCMSError) as error:
        raise GazemixError(
            f"{path}: this picture cannot be read ({error}). Save it again as PNG or JPEG."
        ) from None


def picture_size(path: Path) -> tuple[int, int]:
    """Return a picture's upright width and height."""
    with open_image(path) as image:
        on_its_side = image.getexif().get(ExifTags.Base.Orientation, 1) in (5, 6, 7, 8)
        return (image.height, image.width) if on_its_side else image.size


def load_picture(
    path: Path, size: tuple[int, int] | None = None, background: tuple[int, int, int] = GREY
) -> Picture:
    """Load a picture upright, in 8-bit sRGB, with transparency laid on `background`, resampled to `size`."""
    with open_image(path) as file:
        image = ImageOps.exif_transpose(file)
        if image.mode.startswith("I") or image.mode == "F":
            # Pillow would clip deep grey levels at 255 instead of scaling them.
            levels = np.asarray(image, np.float32) / (1 if image.mode == "F" else 65535)
            image = Image.fromarray(np.rint(np.nan_to_num(levels).clip(0, 1) * 255).astype(np.uint8))
        alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
        if (profile := image.info.get("icc_profile")) and image.mode in ("RGB", "RGBA", "CMYK"):
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
        image = image.convert("RGB" if alpha is None else "RGBA").convert("RGB")
        if alpha is not None:
            image = Image.composite(image, Image.new("RGB", image.size, background), alpha)
    if size is not None and size != image.size:
        image = image.resize(size, Image.Resampling.LANCZOS, reducing_gap=3)
    return np.asarray(image)


def resize(array: NDArray, size: tuple[int, int]) -> NDArray:
    """Resample a picture or map to `size` (width, height), averaging where it shrinks."""
    return cv2.resize(
        array, size, interpolation=cv2.INTER_AREA if size[0] < array.shape[1] else cv2.INTER_LINEAR
    )
