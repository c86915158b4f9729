"""What the tests of image files share."""

import struct
import zlib

import numpy as np
import tifffile
from harness import image_job
from PIL import Image

FORMATS = ["png", "jpeg", "tiff", "exr", "webp", "bmp", "gif", "pnm"]
FLIP = [{"flip": {"axis": "x"}}]
HALVE = [{"resize": {"scale": 0.5}}]
UNCHANGED = [{"box_blur": {"radius": 0}}]  # goes through float32, unlike an empty chain


def png_chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def noise(shape, dtype=np.uint8):
    rng = np.random.default_rng(1)
    if np.issubdtype(dtype, np.floating):
        return rng.normal(size=shape).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype=dtype, endpoint=True)


def convert(project, chain=(), code=0, **save):
    return project.write(image_job(chain=list(chain), save=save)).run("--force", code=code).stderr


def result(project, name):
    return Image.open(project.out / "images" / name)


def tiff(project, name="a.tif"):
    return tifffile.TiffFile(project.out / "images" / name)


def saved(project, name):
    return tifffile.imread(project.out / "images" / name)


def errors(project):
    return {entry["item"]: entry["error"] for entry in project.manifest()["failures"]}


def raw_tiff(data, size, bits=8, tags=None):
    """One gray strip and then its directory. `tags` gives a type, a count and a value for each."""
    entries = {256: size[0], 257: size[1], 258: bits, 262: 1, 273: 8, 278: size[1], 279: len(data)}
    entries = {name: (4, 1, struct.pack("<I", value)) for name, value in entries.items()} | (tags or {})
    data += bytes(len(data) % 2)
    table, values = struct.pack("<H", len(entries)), b""
    for name, (kind, count, value) in sorted(entries.items()):
        place = struct.pack("<I", 8 + len(data) + 6 + 12 * len(entries) + len(values))
        table += struct.pack("<HHI4s", name, kind, count, value if len(value) <= 4 else place)
        values += value * (len(value) > 4)
    return b"II*\0" + struct.pack("<I", 8 + len(data)) + data + table + bytes(4) + values


def text_tag(text):
    return 2, len(text) + 1, text.encode() + b"\0"
