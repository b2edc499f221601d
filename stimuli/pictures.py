"""Load a picture the same way for display and for analysis."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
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


def picture_size(path: Path | NDArray) -> tuple[int, int]:
    """Return a picture's upright width and height."""
    if not isinstance(path, Path):
        return path.shape[1], path.shape[0]
    with open_image(path) as image:
        on_its_side = image.getexif().get(ExifTags.Base.Orientation, 1) in (5, 6, 7, 8)
        return (image.height, image.width) if on_its_side else image.size


def load_picture(
    path: Path | Picture, size: tuple[int, int] | None = None, background: tuple[int, int, int] = GREY
) -> Picture:
    """Load a picture upright, in 8-bit sRGB, with transparency laid on `background`, resampled to `size`."""
    with open_image(path) if isinstance(path, Path) else nullcontext(Image.fromarray(path)) as file:
        ImageOps.exif_transpose(image := file, in_place=True)
        if image.mode.startswith("I") or image.mode == "F":
            # Pillow would clip deep grey levels at 255 instead of scaling them.
            levels = np.asarray(image, np.float32) / (1 if image.mode == "F" else 65535)
            image = Image.fromarray(np.rint(np.nan_to_num(levels).clip(0, 1) * 255).astype(np.uint8))
        alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
        if (profile := image.info.get("icc_profile")) and image.mode in ("RGB", "RGBA", "CMYK"):
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
        if image.mode != "RGB":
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


def as_picture(image: Path | str | ArrayLike) -> Picture:
    """Load a file, or convert an array (grey, RGB or RGBA) of 8 or 16 bits, or of floats from 0 to 1."""
    if isinstance(image, Path | str):
        return load_picture(Path(image))
    array = np.atleast_3d(image)
    if array.dtype == np.uint8 and array.shape[2:] == (3,) and array.size:
        return np.ascontiguousarray(array)
    white = {"uint8": 255, "uint16": 65535}.get(array.dtype.name, 1)
    if np.ndim(image) not in (2, 3) or array.shape[2] > 4 or not array.size or array.dtype.kind not in "biuf":
        raise GazemixError(
            f"A picture is height x width, with up to 4 channels, not {array.dtype} {np.shape(image)}."
        )
    if not 0 <= array.min() <= array.max() <= white:
        raise GazemixError(
            f"This {array.dtype} picture must run from 0 to 1. Scale it, or convert it to uint8."
        )
    levels = array * np.float32(255 / white)
    if array.shape[2] in (2, 4):
        levels = (levels[..., :-1] - GREY) * (levels[..., -1:] / 255) + GREY
    return np.rint(levels * np.ones(3, np.float32)).astype(np.uint8)
