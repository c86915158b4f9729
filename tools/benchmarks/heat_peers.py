"""The room as users of other tools would step it. Each gives billions of cell updates a second."""

import os
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np


def plate(side: int) -> tuple[slice, slice]:
    return slice(311 * side // 1024, 601 * side // 1024), slice(301 * side // 1024, 600 * side // 1024)


def blend(padded: Any) -> Any:
    centre = padded[1:-1, 1:-1]
    return centre + 0.25 * (
        padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:] - 4 * centre
    )


def median_rate(updates: int, run: Callable[[], object]) -> float:
    seconds = []
    for _ in range(6):
        start = time.perf_counter()
        run()
        seconds.append(time.perf_counter() - start)
    return updates / statistics.median(seconds[1:]) / 1e9  # the first call compiles


def numpy_rate(side: int) -> float:
    padded = np.random.default_rng(1).random((side + 2, side + 2), dtype=np.float32)

    def step() -> None:
        padded[0], padded[-1] = padded[1], padded[-2]
        padded[:, 0], padded[:, -1] = padded[:, 1], padded[:, -2]
        padded[1:-1, 1:-1] = blend(padded)
        padded[1:-1, 1:-1][plate(side)] = 1

    return median_rate(side**2, step)


def torch_rate(side: int) -> float:
    import torch

    def step(field: Any, heaters: Any) -> Any:
        field = torch.where(heaters != 0, heaters, field)
        return blend(torch.nn.functional.pad(field[None], (1, 1, 1, 1), mode="replicate")[0])

    compiled = torch.compile(step, dynamic=False)
    start = torch.rand(side, side, device="cuda")
    heaters = torch.zeros_like(start)
    heaters[plate(side)] = 1

    def run() -> None:
        field = start
        for _ in range(100):
            field = compiled(field, heaters)
        torch.cuda.synchronize()

    return median_rate(100 * side**2, run)


def jax_rate(side: int) -> float:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax
    import jax.numpy as jnp

    def steps(start: Any, heaters: Any) -> Any:
        def step(_: int, field: Any) -> Any:
            return blend(jnp.pad(jnp.where(heaters != 0, heaters, field), 1, mode="edge"))

        return jax.lax.fori_loop(0, 100, step, start)

    compiled = jax.jit(steps)
    start = jax.random.uniform(jax.random.key(1), (side, side))
    heaters = jnp.zeros_like(start).at[plate(side)].set(1)
    return median_rate(100 * side**2, lambda: compiled(start, heaters).block_until_ready())
