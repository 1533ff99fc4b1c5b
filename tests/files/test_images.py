import io
import struct
import sys
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms

from recognizers import images
from recognizers.errors import InputError
from recognizers.images import image_size, read_image, read_mask

PIXELS = np.kron(np.random.default_rng(0).integers(0, 256, (2, 3, 3)), np.ones((16, 16, 1))).astype(np.uint8)
CLEAN = Image.fromarray(PIXELS)
GREY = np.asarray(CLEAN.convert("L"))
UNDOING = {2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 4: "FLIP_TOP_BOTTOM", 5: "TRANSPOSE", 6: "ROTATE_90"}
UNDOING |= {7: "TRANSVERSE", 8: "ROTATE_270"}


def difference(source, expected=PIXELS):
    image = read_image(source)
    assert image.mode == "RGB"
    return np.abs(np.asarray(image, int) - np.atleast_3d(expected)).mean()


def saved(path, image=CLEAN, **options):
    image.save(path, **options)
    return path


@pytest.mark.parametrize("name", ["a.png", "A.PNG", "a.tif", "a.webp", "a.ppm", "a.bmp", "okno č. 窓 1.png"])
def test_lossless_files_give_their_pixels(tmp_path, name):
    assert difference(saved(tmp_path / name, lossless=True)) == 0


def test_the_content_decides_the_format(tmp_path):
    assert difference(saved(tmp_path / "a.jpg", format="PNG")) == 0


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", UNDOING)
def test_exif_rotation_is_applied(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = CLEAN.transpose(Image.Transpose[UNDOING[orientation]])
    options = {"quality": 100, "subsampling": 0} if suffix == "jpg" else {"lossless": True}
    path = saved(tmp_path / f"a.{suffix}", stored, exif=exif, **options)
    assert difference(path) < 1
    assert image_size(path) == CLEAN.size
    with Image.open(path) as opened:
        assert difference(opened) < 1


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_sixteen_bits_are_scaled(tmp_path, suffix):
    assert (
        difference(saved(tmp_path / f"a.{suffix}", Image.fromarray(GREY.astype(np.uint16) * 257)), GREY) == 0
    )


def test_other_modes(tmp_path):
    assert difference(saved(tmp_path / "grey.png", CLEAN.convert("L")), GREY) == 0
    assert difference(saved(tmp_path / "float.tif", Image.fromarray(GREY / np.float32(255))), GREY) == 0
    assert difference(saved(tmp_path / "palette.png", CLEAN.quantize(8))) == 0
    assert difference(saved(tmp_path / "cmyk.tif", CLEAN.convert("CMYK"))) == 0
    assert difference(saved(tmp_path / "cmyk.jpg", CLEAN.convert("CMYK"), quality=100)) < 1


def test_an_unusable_colour_profile_is_ignored(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for wrong in (profile, b"junk"):
        assert difference(saved(tmp_path / "a.tif", CLEAN.convert("CMYK"), icc_profile=wrong)) == 0


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_transparent_pixels_are_white(tmp_path, mode):
    picture = Image.new("RGBA", (2, 1))
    picture.putpixel((1, 0), (0, 0, 0, 255))
    path = saved(tmp_path / "a.png", picture.convert(mode))
    assert difference(path, np.array([[255, 0]])) == 0
    assert read_image(path, keep_alpha=True).getpixel((0, 0))[3] == 0


def test_heic(tmp_path, monkeypatch):
    pillow_heif = pytest.importorskip("pillow_heif")
    path = tmp_path / "IMG_1.HEIC"
    exif = Image.Exif()
    exif[0x0112] = 6
    pillow_heif.register_heif_opener()
    CLEAN.transpose(Image.Transpose.ROTATE_90).save(path, quality=-1, chroma=444, exif=exif.tobytes())
    assert difference(path) < 3
    assert image_size(path) == CLEAN.size
    images._heic_formats.cache_clear()
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(InputError, match="`heic` extra"):
        read_image(path)


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (PIXELS, PIXELS),
        (PIXELS / 255, PIXELS),
        (PIXELS.astype(np.float32), PIXELS),
        (PIXELS.astype(np.int64), PIXELS),
        (PIXELS.astype(np.uint16) * 257, PIXELS),
        (PIXELS[::-1, :, ::-1], PIXELS[::-1, :, ::-1]),
        (np.dstack([PIXELS / 255, np.ones(GREY.shape)]), PIXELS),
        (GREY, GREY),
        (GREY[..., None] / 255, GREY),
        (GREY > 99, (GREY > 99) * 255),
        (np.array([[-0.02, 1.03]]), np.array([[0, 255]])),
    ],
)
def test_arrays(array, expected):
    assert difference(array, expected) == 0


@pytest.mark.parametrize(
    "array",
    [PIXELS.transpose(2, 0, 1), PIXELS[:0], PIXELS * np.nan, PIXELS / 127.5 - 1, PIXELS * 100.0, [[1]]],
)
def test_arrays_that_are_no_image(array):
    with pytest.raises(InputError, match="image"):
        read_image(array)


def png_claiming(width, height):
    buffer = io.BytesIO()
    CLEAN.save(buffer, "PNG")
    content = buffer.getvalue()
    header = b"IHDR" + struct.pack(">II", width, height) + content[24:29]
    return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (b"<html>", "not an image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 1 1\n", "not an image"),
        (png_claiming(48, 32)[:90], "cannot be decoded"),
        (png_claiming(15_000, 15_000), "200 megapixels"),
        (png_claiming(90_000, 90_000), "200 megapixels"),
    ],
)
def test_bad_files_are_named(tmp_path, content, reason):
    (path := tmp_path / "a.png").write_bytes(content)
    with pytest.raises(InputError, match=rf"a\.png: .*{reason}"):
        read_image(path)


def test_a_mask_keeps_its_ids(tmp_path):
    mask = Image.fromarray(np.array([[0, 1, 7]], np.uint8))
    mask.putpalette(range(255, 231, -1))
    assert np.asarray(read_mask(saved(tmp_path / "a.png", mask))).tolist() == [[0, 1, 7]]
    with pytest.raises(InputError, match="in colour"):
        read_mask(saved(tmp_path / "b.png"))
