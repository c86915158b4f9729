"""Draws the small inputs under data/. They are committed, so this runs only when they should change."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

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


def save(name: str, picture: Pixels) -> None:
    (DATA / name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.rint(picture * 255).astype(np.uint8)).save(DATA / name)


def main() -> None:
    save("scenes/spheres.png", spheres(480, 320, seed=4))
    save("scenes/more/portrait.jpg", spheres(240, 320, seed=9))


if __name__ == "__main__":
    main()
