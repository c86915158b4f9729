"""The benchmark's chains with OpenCV, a process for each core: image_peer.py CHAIN INPUTS OUTPUTS"""

import functools
import multiprocessing
import os
import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np

CLAMP = cv2.BORDER_REPLICATE


def edges(bgr: Any) -> Any:
    gray = cv2.transform(bgr.astype(np.float32), np.array([[0.0722, 0.7152, 0.2126]], np.float32))
    blurred = cv2.GaussianBlur(gray, (17, 17), 2, borderType=CLAMP)
    x, y = (
        cv2.Sobel(blurred, cv2.CV_32F, *order, scale=0.25, borderType=CLAMP) for order in ((1, 0), (0, 1))
    )
    return cv2.convertScaleAbs(cv2.magnitude(x, y))


def denoise(bgr: Any) -> Any:
    smooth = cv2.bilateralFilter(cv2.medianBlur(bgr, 5), 13, 25.5, 3, borderType=CLAMP)
    return cv2.GaussianBlur(smooth, (17, 17), 2, borderType=CLAMP)


CHAINS = {"edges": edges, "denoise": denoise}


def one_file(chain: str, outputs: Path, path: Path) -> None:
    cv2.setNumThreads(1)
    options = [cv2.IMWRITE_JPEG_QUALITY, 90] if path.suffix == ".jpg" else []
    cv2.imwrite(str(outputs / path.name), CHAINS[chain](cv2.imread(str(path))), options)


def main(chain: str, inputs: str, outputs: str) -> None:
    Path(outputs).mkdir()
    with multiprocessing.Pool(len(os.sched_getaffinity(0))) as pool:
        pool.map(functools.partial(one_file, chain, Path(outputs)), sorted(Path(inputs).iterdir()), 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
