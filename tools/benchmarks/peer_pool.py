"""Runs a peer over a folder of images, with a process for each core."""

import multiprocessing
import os
from collections.abc import Callable
from pathlib import Path


def convert_all(convert: Callable[[str, str], None], inputs: str, outputs: str) -> None:
    Path(outputs).mkdir()
    pairs = [(f"{inputs}/{name}", f"{outputs}/{name}") for name in sorted(os.listdir(inputs))]
    # Small files go several at a time, or handing them out would be the limit.
    at_a_time = max(1, len(pairs) // 1000)
    with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
        pool.starmap(convert, pairs, at_a_time)
