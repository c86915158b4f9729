"""The benchmark's chains with OpenCV: image_peer.py CHAIN INPUTS OUTPUTS"""

import functools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from peer_pool import convert_all

CLAMP = cv2.BORDER_REPLICATE
LUMINANCE = np.array([[0.0722, 0.7152, 0.2126]], np.float32)
DISK = (np.hypot(*np.ogrid[-12:13, -12:13]) <= 12).astype(np.uint8)


@functools.cache
def buffers(count: int, shape: tuple[int, ...], dtype: Any) -> list[Any]:
    """The same arrays for every file, since new ones cost a page fault for each 4 KiB."""
    return [np.empty(shape, dtype) for _ in range(count)]


def edges(bgr: Any) -> Any:
    (levels,) = buffers(1, bgr.shape[:2], np.uint8)
    first, second, third = buffers(3, bgr.shape[:2], np.float32)
    # Gray is rounded to 8 bits, which spares a float copy of the colours. The blur hides the rounding.
    np.copyto(first, cv2.transform(bgr, LUMINANCE, levels))
    blurred = cv2.GaussianBlur(first, (17, 17), 2, second, borderType=CLAMP)
    x = cv2.Sobel(blurred, cv2.CV_32F, 1, 0, first, scale=0.25, borderType=CLAMP)
    y = cv2.Sobel(blurred, cv2.CV_32F, 0, 1, third, scale=0.25, borderType=CLAMP)
    return cv2.convertScaleAbs(cv2.magnitude(x, y, second), levels)


def denoise(bgr: Any) -> Any:
    first, second = buffers(2, bgr.shape, np.uint8)
    smoothed = cv2.bilateralFilter(cv2.medianBlur(bgr, 5, first), 13, 25.5, 3, second, borderType=CLAMP)
    return cv2.GaussianBlur(smoothed, (17, 17), 2, first, borderType=CLAMP)


def crop(bgr: Any) -> Any:
    height, width = (round(side * 256 / min(bgr.shape[:2])) for side in bgr.shape[:2])
    (covering,) = buffers(1, (height, width, 3), np.uint8)
    top, left = (height - 224) // 2, (width - 224) // 2
    resized = cv2.resize(bgr, (width, height), covering, interpolation=cv2.INTER_AREA)
    return resized[top : top + 224, left : left + 224]


def cells(gray: Any) -> Any:
    first, second = buffers(2, gray.shape, np.uint16)
    (mask,) = buffers(1, gray.shape, np.uint8)
    spots = cv2.morphologyEx(cv2.medianBlur(gray, 3, first), cv2.MORPH_TOPHAT, DISK, second, borderType=CLAMP)
    np.copyto(mask, cv2.threshold(spots, 0, 255, cv2.THRESH_OTSU, first)[1], casting="unsafe")
    return mask


def smooth(gray: Any) -> Any:
    (blurred,) = buffers(1, gray.shape, np.uint16)
    first, second = buffers(2, gray.shape, np.float32)
    np.copyto(first, gray)  # it blurs floats faster than 16 bits
    return cv2.add(
        cv2.GaussianBlur(first, (17, 17), 2, second, borderType=CLAMP), 0.0, blurred, dtype=cv2.CV_16U
    )


@dataclass(frozen=True)
class Chain:
    apply: Callable[[Any], Any]
    quality: int = 90
    reading: int = cv2.IMREAD_UNCHANGED

    def result(self, source: str) -> Any:
        """Valid until the next call."""
        return self.apply(cv2.imread(source, self.reading))


CHAINS = {
    "edges": Chain(edges),
    "denoise": Chain(denoise),
    # Decodes at an eighth of the size, which is still twice what the crop needs.
    "photos": Chain(crop, quality=95, reading=cv2.IMREAD_REDUCED_COLOR_8),
    "small": Chain(crop, quality=95),
    "cells": Chain(cells),
    "smooth": Chain(smooth),
}


def save(target: str, pixels: Any, quality: int = 90) -> None:
    options = {
        "jpg": [cv2.IMWRITE_JPEG_QUALITY, quality],
        "png": [],
        "tif": [cv2.IMWRITE_TIFF_COMPRESSION, 1],  # none
    }
    if not cv2.imwrite(target, pixels, options[target.rpartition(".")[2]]):
        raise OSError(f"cannot write {target}")


def convert(chain: str, source: str, target: str) -> None:
    save(target, CHAINS[chain].result(source), CHAINS[chain].quality)


if __name__ == "__main__":
    cv2.setNumThreads(0)  # the processes already fill the cores
    convert_all(functools.partial(convert, sys.argv[1]), *sys.argv[2:])
