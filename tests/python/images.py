"""What the tests of image files share."""

import numpy as np
from harness import image_job
from PIL import Image

FORMATS = ["png", "jpeg", "tiff", "exr", "webp", "bmp", "gif", "pnm"]
UNCHANGED = [{"box_blur": {"radius": 0}}]  # goes through float32, unlike an empty chain


def noise(shape, dtype=np.uint8):
    rng = np.random.default_rng(1)
    if np.issubdtype(dtype, np.floating):
        return rng.normal(size=shape).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype=dtype, endpoint=True)


def convert(project, chain=(), code=0, **save):
    return project.write(image_job(chain=list(chain), save=save)).run("--force", code=code).stderr


def result(project, name):
    return Image.open(project.out / "images" / name)
