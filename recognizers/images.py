"""Any image file, PIL image or array, as the RGB picture that a viewer shows."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from recognizers.errors import InputError

ImageSource = str | os.PathLike[str] | Image.Image | np.ndarray

MAX_PIXELS = 200_000_000
HEIC_SUFFIXES = frozenset({".heic", ".heif", ".hif"})
SUFFIXES = HEIC_SUFFIXES | {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".avif"),
    *(".ppm", ".pgm", ".pbm", ".pnm", ".bmp", ".gif"),
}

# Pillow's other decoders are rarely used, and one of them starts Ghostscript.
_FORMATS = ("JPEG", "PNG", "PPM", "BMP", "GIF", "TIFF", "WEBP", "AVIF")
_HEIC_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypmsf1")
_SIDEWAYS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height
_TOO_LARGE = f"the image is over the limit of {MAX_PIXELS // 10**6} megapixels"

if Image.MAX_IMAGE_PIXELS is not None:  # Pillow's own limit is below ours
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def read_image(source: ImageSource, keep_alpha: bool = False) -> Image.Image:
    """The upright 8-bit RGB picture, on white where it is transparent; with `keep_alpha`, RGBA."""
    if isinstance(source, np.ndarray):
        return _in_colour(_from_array(source), keep_alpha)
    if isinstance(source, Image.Image):
        with _explaining(getattr(source, "filename", "") or "image"):
            _check_size(source.size)
            source.load()
            upright = ImageOps.exif_transpose(source) if _orientation(source) != 1 else source
            return _in_colour(upright, keep_alpha)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"an image is a path, a PIL image or an array, not {type(source).__name__}")
    with _opened(Path(source)) as image:
        ImageOps.exif_transpose(image, in_place=True)
        return _in_colour(image, keep_alpha)


def read_mask(path: Path) -> Image.Image:
    """A picture whose pixels are numbers of classes, with those numbers untouched."""
    with _opened(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode in ("L", "P") or image.mode.startswith("I"):
            return image
        red, green, blue = image.convert("RGB").split()
        if not red.tobytes() == green.tobytes() == blue.tobytes():
            raise InputError("a mask holds a class's id in each pixel, but this one is in colour")
        return red


def image_size(path: Path) -> tuple[int, int]:
    """The width and height that `read_image` would give, from the file's header."""
    with _opened(path) as image:
        # Pillow itself turns a TIFF's size.
        sideways = image.format != "TIFF" and _orientation(image) in _SIDEWAYS
        return (image.height, image.width) if sideways else image.size


def _orientation(image: Image.Image) -> int:
    return image.getexif().get(ExifTags.Base.Orientation, 1)


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    with _explaining(path), path.open("rb") as file:
        header = file.peek(16)
        if not header:
            raise InputError("the file is empty")
        is_heic = header[4:].startswith(_HEIC_BRANDS)
        image = Image.open(file, formats=_heic_formats() if is_heic else _FORMATS)
        _check_size(image.size)
        yield image


@contextmanager
def _explaining(name: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except UnidentifiedImageError:
        raise InputError(f"{name}: not an image in a known format") from None
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise InputError(f"{name}: {_TOO_LARGE}") from None
    except Exception as error:  # decoders raise many kinds for a damaged file
        reason = getattr(error, "strerror", None) or f"the image cannot be decoded ({error})"
        raise InputError(f"{name}: {reason}") from None


@cache
def _heic_formats() -> tuple[str, ...]:
    try:
        import pillow_heif
    except ImportError:
        raise InputError("reading HEIC needs the `heic` extra: pip install '.[heic]'") from None
    pillow_heif.register_heif_opener(decode_threads=1, thumbnails=False)
    return ("HEIF", "AVIF")


def _check_size(size: tuple[int, ...]) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise InputError(_TOO_LARGE)
    if 0 in size:
        raise InputError("the image has no pixels")


def _in_colour(image: Image.Image, keep_alpha: bool) -> Image.Image:
    if image.mode.startswith("I"):  # Pillow would clip these to white
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    elif image.mode == "F":
        image = _from_array(np.asarray(image))
    elif image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        from PIL import ImageCms

        screen = ImageCms.createProfile("sRGB")
        with suppress(ImageCms.PyCMSError):  # viewers too pass over a profile that they cannot use
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), screen, outputMode="RGB") or image
    if keep_alpha:
        return image.convert("RGBA")
    if image.has_transparency_data:
        layer = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(layer, mask=layer)
    return image if image.mode == "RGB" else image.convert("RGB")


def _from_array(array: np.ndarray) -> Image.Image:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)) or not array.size:
        raise InputError(f"an image array is height x width, with 1, 3 or 4 channels last, not {array.shape}")
    _check_size(array.shape[:2])
    return Image.fromarray(_to_bytes(array))


def _to_bytes(array: np.ndarray) -> np.ndarray:
    if array.dtype == np.uint8:
        return array
    if array.dtype == np.uint16:
        return (array >> 8).astype(np.uint8)
    if array.dtype.kind not in "biuf":
        raise InputError(f"an image array holds numbers, not {array.dtype}")
    low, high = array.min(), array.max()
    # Filters overshoot a little, so a float image in 0..1 may pass either end.
    white = 1 if array.dtype.kind in "bf" and high < 1.5 else 255
    if not (low >= -0.25 * white and high <= 1.5 * white):
        raise InputError(f"an image array's values lie in 0..1 or 0..255, not {low:g}..{high:g}")
    scaled = np.multiply(array, 255 / white, dtype=np.float32)
    return scaled.clip(0, 255, out=scaled).round(out=scaled).astype(np.uint8)
