"""The finite-volume equations of a conduction job, written apart from the program's, for SciPy to solve."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

SIDES = {"left": np.s_[:, 0], "right": np.s_[:, -1], "top": np.s_[0, :], "bottom": np.s_[-1, :]}


class Equations:
    """capacity * dT/dt = given - matrix @ T, for a job with rectangles and constant values."""

    def __init__(self, job):
        cell = job["cell"]
        self.shape = round(job["size"]["height"] / cell), round(job["size"]["width"] / cell)
        y, x = (np.indices(self.shape) + 0.5) * cell

        def covered(item):
            rect = item["rect"]
            across = (x >= rect["x"]) & (x < rect["x"] + rect["width"])
            return across & (y >= rect["y"]) & (y < rect["y"] + rect["height"])

        k, capacity, given, leak = np.zeros((4, *self.shape))
        for where, material in [(..., job["material"])] + [
            (covered(r), r["material"]) for r in job["regions"]
        ]:
            k[where] = material["conductivity"]
            capacity[where] = material["density"] * material["heat_capacity"] * cell**2
        held = np.full(self.shape, np.nan)
        for heater in job["heaters"]:
            held[covered(heater)] = heater.get("temperature", np.nan)
            given[covered(heater)] = heater.get("power_density", 0) * cell**2

        self.edges = {}
        for side, edge in job["boundary"].items():
            link = np.zeros_like(k[SIDES[side]])
            if "temperature" in edge:
                link, inflow = 2 * k[SIDES[side]], 2 * k[SIDES[side]] * edge["temperature"]
            elif "convection" in edge:
                link = cell / (cell / (2 * k[SIDES[side]]) + 1 / edge["convection"]["h"])
                inflow = link * edge["convection"]["ambient"]
            else:
                inflow = link + edge["flux"] * cell
            self.edges[side] = link, inflow
            leak[SIDES[side]] += link
            given[SIDES[side]] += inflow

        number = np.arange(k.size).reshape(self.shape)
        first = np.r_[number[:, :-1].ravel(), number[:-1].ravel()]
        second = np.r_[number[:, 1:].ravel(), number[1:].ravel()]
        k = k.ravel()
        links = sparse.coo_array(
            (2 * k[first] * k[second] / (k[first] + k[second]), (first, second)), (k.size,) * 2
        )
        links = (links + links.T).tocsr()
        whole = (sparse.diags(links @ np.ones(k.size) + leak.ravel()) - links).tocsr()
        self.held, self.is_free = held.ravel(), np.isnan(held.ravel())
        self.matrix = whole[self.is_free][:, self.is_free].tocsc()
        self.given = (given.ravel() - whole @ np.nan_to_num(self.held))[self.is_free]
        self.capacity = capacity.ravel()[self.is_free]

    def field(self, free):
        cells = self.held.copy()
        cells[self.is_free] = free
        return cells.reshape(self.shape)

    def steady(self):
        return self.field(spsolve(self.matrix, self.given))

    def euler(self, start, steps, length):
        free = np.full(self.given.shape, float(start))
        for _ in range(steps):
            free += length * (self.given - self.matrix @ free) / self.capacity
        return self.field(free)

    def exact(self, start, time):
        root, steady = np.sqrt(self.capacity), spsolve(self.matrix, self.given)
        rates, modes = np.linalg.eigh(self.matrix.toarray() / np.outer(root, root))
        return self.field(
            steady + modes @ (np.exp(-rates * time) * (modes.T @ (root * (start - steady)))) / root
        )

    def heat_flow(self, field):
        return {
            side: (inflow - link * field[SIDES[side]]).sum() for side, (link, inflow) in self.edges.items()
        }
