"""PNG's pixels, against libpng in Pillow and a plain model of the row filters."""

import struct
import zlib

import numpy as np
import pytest
from harness import contents, image_job
from images import convert, errors, noise, png_chunk, result, saved
from numpy.testing import assert_array_equal
from PIL import Image

FORMATS = [(channels, dtype) for channels in (1, 2, 3, 4) for dtype in (np.uint8, np.uint16)]


def filtered_rows(pixels, kinds):
    """Row y takes filter kinds[y % len(kinds)]."""
    stored = pixels.astype(pixels.dtype.newbyteorder(">")).view(np.uint8).astype(int)
    padded = np.pad(stored, ((1, 0), (1, 0), (0, 0)))
    left, above, corner = neighbours = np.stack([padded[1:, :-1], padded[:-1, 1:], padded[:-1, :-1]])
    paeth = np.choose(abs(left + above - corner - neighbours).argmin(axis=0), neighbours)
    guesses = [0 * left, left, above, (left + above) // 2, paeth, left]
    return b"".join(
        bytes([kind]) + (stored[y] - guesses[kind][y]).astype(np.uint8).tobytes()
        for y, kind in enumerate(np.resize(kinds, len(pixels)))
    )


def png_file(pixels, stream, piece=1000):
    height, width, channels = pixels.shape
    header = struct.pack(">IIBB3x", width, height, 8 * pixels.itemsize, [0, 4, 2, 6][channels - 1])
    data = [png_chunk(b"IDAT", stream[at : at + piece]) for at in range(0, len(stream), piece)]
    return b"\x89PNG\r\n\x1a\n" + png_chunk(b"IHDR", header) + b"".join(data) + png_chunk(b"IEND", b"")


def test_every_row_filter_is_read_in_every_format(project):
    pictures = {}
    for channels, dtype in FORMATS:
        for width in (1, 2, 37):
            # Few levels make the ties that Paeth's predictor must break in order.
            pixels = np.concatenate([noise((10, width, channels), dtype) % levels for levels in (255, 3)])
            pictures[f"{channels}-{pixels.itemsize}-{width}"] = pixels
    for name, pixels in pictures.items():
        stream = zlib.compress(filtered_rows(pixels, np.roll(range(5), pixels.shape[1])))
        (project / f"in/{name}.png").write_bytes(png_file(pixels, stream, 7))
    convert(project, format="tiff")
    for name, pixels in pictures.items():
        assert_array_equal(saved(project, f"{name}.tif").reshape(pixels.shape), pixels, name)


def test_oddities_are_read_and_damage_is_named(project):
    pixels = noise((20, 30, 3))
    rows = filtered_rows(pixels, [4])
    stream, whole = zlib.compress(rows), png_file(pixels, zlib.compress(rows))
    files = {
        "more-rows": png_file(pixels, zlib.compress(rows + rows)),
        "more-bytes": png_file(pixels, stream + b"end"),
        "few-rows": png_file(pixels, zlib.compress(rows[:-1])),
        "no-such-filter": png_file(pixels, zlib.compress(filtered_rows(pixels, [0, 5]))),
        "cut": whole[:1500],
        "checksum": whole[:-13] + bytes([whole[-13] ^ 1]) + whole[-12:],
    }
    for name, data in files.items():
        (project / f"in/{name}.png").write_bytes(data)
    convert(project, code=1)
    for name in ("more-rows", "more-bytes"):
        assert_array_equal(result(project, f"{name}.png"), pixels)
    causes = {"few-rows.png": "Not enough image data", "no-such-filter.png": "filter", "checksum.png": "CRC"}
    causes["cut.png"] = "cut short"
    assert errors(project).keys() == causes.keys()
    assert all(cause in errors(project)[name] for name, cause in causes.items())


@pytest.mark.parametrize("compression", ["fast", "zip"])
def test_files_are_no_larger_than_with_opencvs_method(project, compression):
    y, x = np.mgrid[:700, :900]
    waves = 128 + 60 * np.sin(x / 23) * np.cos(y / 17) + 40 * np.sin((x + y) / 5)
    pictures = {
        "photo": (waves[..., None] + noise((700, 900, 3)) % 4).astype(np.uint8),
        "grain": (waves[..., None] + noise((700, 900, 3), float)).astype(np.uint8),
        "mask": np.uint8(255) * (np.hypot(x - 400, y - 300) < 200)[..., None],
    }
    for name, pixels in pictures.items():
        Image.fromarray(pixels.squeeze()).save(project / f"in/{name}.png", compress_level=0)
    project.write(image_job(chain=[], save={"compression": compression})).run()
    for name, pixels in pictures.items():
        assert_array_equal(result(project, f"{name}.png"), pixels.squeeze())
        coder = zlib.compressobj(1, strategy=zlib.Z_RLE)
        theirs = png_file(pixels, coder.compress(filtered_rows(pixels, [1])) + coder.flush(), 8192)
        assert (project.out / f"images/{name}.png").stat().st_size <= len(theirs), name


@pytest.mark.parametrize("compression", ["fast", "zip", "none"])
def test_the_bytes_do_not_depend_on_the_threads(project, compression):
    pixels = noise((1500, 700, 3)) // 64
    Image.fromarray(pixels).save(project / "in/a.bmp")
    project.write(image_job(chain=[], save={"format": "png", "compression": compression}))
    project.run("--threads=1")
    project.run("--threads=2", "--out=other")
    assert_array_equal(result(project, "a.png"), pixels)
    assert contents(project.out) == contents(project / "other/job")
