"""Draws the small inputs under data/. They are committed, so this runs only when they should change."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

DATA = Path(__file__).resolve().parent.parent / "data"
Pixels = NDArray[np.float64]


def spheres(width: int, height: int, seed: int) -> Pixels:
    """Shaded balls on a chequered floor, as RGB from 0 to 1."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:height, :width] / height
    depth = 1 / np.maximum(y - 0.3, 1e-2)
    tiles = (np.floor((x - width / height / 2) * depth * 2) + np.floor(depth * 2)) % 2
    floor = 0.55 + (tiles - 0.5) * 0.5 * np.clip((y - 0.36) * 4, 0, 1)
    sky = np.stack([0.35 + y, 0.55 + y * 0.8, 0.9 + y * 0.2], axis=-1)
    picture: Pixels = np.where((y > 0.34)[..., None], floor[..., None] * [1, 0.95, 0.85], sky)
    for row in np.linspace(0.38, 0.72, 5):
        radius = (row - 0.2) * 0.38
        dx, dy = (x - rng.uniform(0.15, width / height - 0.15)) / radius, (y - row) / radius
        dz = np.sqrt(np.maximum(1 - dx**2 - dy**2, 0))
        light = np.clip(-0.45 * dx - 0.55 * dy + 0.7 * dz, 0, 1)[..., None]
        ball = rng.uniform(0.1, 1, 3) * (0.2 + 0.8 * light) + 0.6 * light**40
        picture = np.where((dz > 0)[..., None], ball, picture)
    return np.clip(picture, 0, 1)


def place(name: str) -> Path:
    (DATA / name).parent.mkdir(parents=True, exist_ok=True)
    return DATA / name


def save(name: str, picture: Pixels, **options: Any) -> None:
    Image.fromarray(np.rint(picture * 255).astype(np.uint8)).save(place(name), **options)


def microscope() -> None:
    """Glowing cells under a lamp that is brightest in the middle, seen by a sensor with hot pixels."""
    rng = np.random.default_rng(2)
    y, x = np.mgrid[:128, :160]
    lamp = 1 - 0.6 * ((x - 80) ** 2 + (y - 64) ** 2) / 102**2
    frames = {"flat": 30000 * lamp, "dark": 0 * lamp}
    for number in range(3):
        cells = sum(
            np.exp(-((((x - cx) ** 2 + (y - cy) ** 2) / 25) ** 2))
            for cx, cy in rng.uniform(8, (152, 120), (14, 2))
        )
        hot = 30000 * (rng.random(lamp.shape) < 0.002)
        frames[f"wells/well_{number}"] = (
            (4000 + 40 * x + 14000 * cells) * lamp + rng.normal(0, 200, lamp.shape) + hot
        )
    for name, counts in frames.items():
        Image.fromarray((counts + 500).clip(0, 65535).astype(np.uint16)).save(
            place(f"microscope/{name}.tif"), compression="tiff_adobe_deflate"
        )


def sequence() -> None:
    """Linear, premultiplied frames that fade out at the top, with four pixels of overscan."""
    sys.path.append(str(DATA.parent / "tests/python"))
    from exr import write_exr

    for number in range(3):
        alpha = np.clip(np.mgrid[:62, :104][0] / 20, 0, 1)
        colours = np.moveaxis(spheres(104, 62, seed=number) ** 2.2, -1, 0) * alpha
        channels = {
            name: plane.astype(np.float16) for name, plane in zip("RGBA", [*colours, alpha], strict=True)
        }
        write_exr(place(f"sequence/shot.{number:04}.exr"), channels, origin=(-4, -4), display=(0, 0, 95, 53))


def camera() -> None:
    """The second was taken with the camera on its side, which only its Exif tag tells."""
    save("camera/day1/IMG_0001.JPG", spheres(400, 300, seed=5))
    exif = Image.Exif()
    exif[0x112] = 6
    save("camera/day2/IMG_0002.jpg", np.rot90(spheres(300, 400, seed=6)), exif=exif)


def foam() -> None:
    """Labels as from a CT scan: 0 for pores, 1 for resin and 2 for grains of filler."""
    noise = np.random.default_rng(3).normal(size=(2, 48, 48, 48))
    pores, grains = (ndimage.gaussian_filter(one, sigma) for one, sigma in zip(noise, (3, 2), strict=True))
    labels = np.where(pores > 0.3 * pores.std(), 0, 1 + (grains > 0.5 * grains.std())).astype(np.uint8)
    tifffile.imwrite(place("foam.tif"), labels, photometric="minisblack", compression="zlib")


def weather() -> None:
    """Made up: the seasons, the days, and spells of a few days."""
    hours = np.arange(365 * 24 + 1)
    spells = ndimage.gaussian_filter1d(np.random.default_rng(2).normal(size=hours.size), 40, mode="wrap")
    seasons, days = np.cos(2 * np.pi * (hours - 400) / 8760), np.cos(2 * np.pi * (hours - 4) / 24)
    air = 9 - 9 * seasons - 4 * days + 3 * spells / spells.std()
    np.savetxt(place("weather.csv"), np.c_[hours, air], ["%d", "%.1f"], ",", header="hour,air", comments="")


def main() -> None:
    weather()
    foam()
    microscope()
    sequence()
    camera()
    save("scenes/spheres.png", spheres(480, 320, seed=4))
    save("scenes/more/portrait.jpg", spheres(240, 320, seed=9))


if __name__ == "__main__":
    main()
