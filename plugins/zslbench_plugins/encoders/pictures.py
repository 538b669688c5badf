"""An image file as a viewer would show it: upright, opaque, and in 8-bit RGB."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from PIL.Image import Image

# Formats that Pillow decodes itself: for EPS it would run Ghostscript on the file.
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "PPM")
_NEARLY_WHITE = 240
_WHITE_OF_14_BITS = 64
_STORED_IN_16_BITS = re.compile(r"I;16|;16[BLN]|65535")  # in the arguments of Pillow's decoder


def read_picture(path: Path) -> "Image":
    """Read an image as RGB. It raises if the file is unreadable, or if its values have no known scale."""
    from PIL import Image, ImageOps

    with Image.open(path, formats=_FORMATS) as opened:
        image = ImageOps.exif_transpose(opened)
        if image.mode.startswith(("I", "F")):
            # PGM opens as "I", as PNG does in Pillow 10.0.
            image = _in_8_bits(image, image.mode.startswith("I;16") or opened.format != "TIFF")
        is_opaque = "transparency" not in image.info and image.mode not in ("RGBA", "LA", "PA", "RGBa", "La")
        return image.convert("RGB") if is_opaque else _on_a_background(image.convert("RGBA"))


def uses_low_bits(path: Path, picture: "Image") -> bool:
    """Whether the file has 16 bits a channel, of which the picture read from it fills at most 14."""
    from PIL import Image

    if np.asarray(picture).max() > _WHITE_OF_14_BITS:
        return False
    with Image.open(path, formats=_FORMATS) as opened:
        return any(_STORED_IN_16_BITS.search(str(tile[3])) for tile in opened.tile)


def _in_8_bits(image: "Image", is_deep: bool) -> "Image":
    """Rescale a 16-bit or float image to 8 bits. Pillow would clip at 255, and take 1.0 for black."""
    from PIL import Image

    values = np.asarray(image, np.float64)
    low, high = values.min(), values.max()
    white = (1 if high <= 1 else 255) if image.mode == "F" else 65535 if is_deep else 255
    if not 0 <= low <= high <= white:
        raise ValueError(f"its values run from {low:g} to {high:g}. Save it with 8 or 16 unsigned bits")
    return Image.fromarray((values * 255 / white).round().astype(np.uint8))


def _on_a_background(image: "Image") -> "Image":
    """Put a transparent image on white, or on black if the drawing itself is white."""
    from PIL import Image

    on_white, on_black = (
        Image.alpha_composite(Image.new("RGBA", image.size, colour), image).convert("RGB")
        for colour in ("white", "black")
    )
    return on_white if np.asarray(on_white).min() < _NEARLY_WHITE else on_black
