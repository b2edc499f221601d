"""Small viewing studies for the tests' lab."""

import numpy as np
from PIL import Image

from support.fake_eyelink import NAME

_OPENING = f"""
[screen]
width_px = 1920
height_px = 1080
width_cm = 53.1
distance_cm = 60

[tracker]
address = "{NAME}"

[viewing]
size_deg = [12, 9]
exposure_s = 0.5
"""


def design(lab, viewing, pictures="abc"):
    """Make the lab's study one whose `[viewing]` section goes on with this text, on pictures of 80 x 60 px."""
    for path in (lab.folder / "images").iterdir():
        path.unlink()
    for seed, name in enumerate(pictures):
        pixels = np.random.default_rng(seed).integers(0, 256, (60, 80, 3), np.uint8)
        Image.fromarray(pixels).save(lab.folder / f"images/{name}.png")
    (lab.folder / "study.toml").write_text(f"{_OPENING}{viewing}\n", "utf-8")
