"""The finite-volume equations of a conduction job, written apart from the program's, for SciPy to solve."""

import functools

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

SIDES = ["left", "right", "top", "bottom", "front", "back"]
SIZES = {"x": "width", "y": "height", "z": "depth"}


def along(value, axis):
    return value[axis] if isinstance(value, dict) else value


class Equations:
    """capacity * dT/dt = given - matrix @ T, for a job with rects, boxes and constant values.

    `faces` has the places of graded cells' faces, along x, y and z.
    """

    def __init__(self, job, faces=None):
        self.axes = [axis for axis, size in SIZES.items() if size in job["size"]]
        self.faces = faces or [
            job.get("origin", {}).get(axis, 0)
            + np.linspace(0, size, round(size / along(job["cell"], axis)) + 1)
            for axis, size in zip(self.axes, job["size"].values(), strict=True)
        ]
        self.centres = np.ix_(*[(one[1:] + one[:-1]) / 2 for one in self.faces[::-1]])[::-1]
        self.widths = np.ix_(*[np.diff(one) for one in self.faces[::-1]])[::-1]
        self.volume = functools.reduce(np.multiply, self.widths)
        self.shape = self.volume.shape
        self.fill(job)
        self.heat(job.get("heaters", []))
        links, leak = self.connect(job.get("boundary", {}))
        whole = (sparse.diags(links @ np.ones(leak.size) + leak) - links).tocsr()
        self.is_free = np.isnan(self.held) & (self.air < 0).ravel()
        self.matrix = whole[self.is_free][:, self.is_free].tocsc()
        self.given = (self.given - whole @ np.nan_to_num(self.held))[self.is_free]
        self.capacity = (self.capacity * self.volume).ravel()[self.is_free]

    def covered(self, item):
        shape, inside = item.get("rect") or item["box"], np.ones(self.shape, bool)
        for axis, centre in zip(self.axes, self.centres, strict=True):
            if axis in shape:
                inside &= (centre >= shape[axis]) & (centre < shape[axis] + shape[SIZES[axis]])
        return inside

    def fill(self, job):
        self.k, self.capacity = np.ones((len(self.axes), *self.shape)), np.zeros(self.shape)
        self.air, self.regions = np.full(self.shape, -1), job.get("regions", [])
        for number, region in enumerate([job, *self.regions], -1):
            where = self.covered(region) if number >= 0 else ...
            self.air[where] = number if "surface" in region else -1
            if material := region.get("material"):
                material = job["materials"][material] if isinstance(material, str) else material
                for k, axis in zip(self.k, self.axes, strict=True):
                    k[where] = along(material["conductivity"], axis)
                self.capacity[where] = material.get("density", 0) * material.get("heat_capacity", 0)

    def heat(self, heaters):
        held, density, added = np.full(self.shape, np.nan), np.zeros(self.shape), np.zeros(self.shape)
        for heater in heaters:
            where = self.covered(heater) & (self.air < 0)
            if "power" in heater:
                added[where] += heater["power"] / self.volume[where].sum()
            else:
                held[where], density[where] = (
                    heater.get("temperature", np.nan),
                    heater.get("power_density", 0),
                )
        self.held, self.given = held.ravel(), ((density + added) * self.volume).ravel()

    def connect(self, boundary):
        """The conductances between cells, and those to the surfaces."""
        number, air = np.arange(self.volume.size).reshape(self.shape), self.air.ravel()
        self.contacts, pairs = [], []
        for axis, (k, width) in enumerate(zip(self.k, self.widths, strict=True)):
            area = (self.volume / width).ravel()
            half = (width / 2 / k).ravel() / area
            lined = np.moveaxis(number, -1 - axis, 0)
            first, second = lined[:-1].ravel(), lined[1:].ravel()
            solid = (air[first] < 0) & (air[second] < 0)
            pairs.append((1 / (half[first] + half[second])[solid], first[solid], second[solid]))
            sides = zip(SIDES[2 * axis :], (lined[0].ravel(), lined[-1].ravel()), strict=False)
            touching = [(side, boundary.get(side, {}), cells) for side, cells in sides]
            for own, other in ((first, second), (second, first)):
                for at, region in enumerate(self.regions):
                    touching.append((region.get("name"), region.get("surface", {}), own[air[other] == at]))
            for name, condition, cells in touching:
                cells = cells[air[cells] < 0]
                self.contacts.append((name, cells, *exchange(condition, half[cells], area[cells])))
        leak = np.zeros(number.size)
        for _, cells, link, inflow in self.contacts:
            leak[cells] += link
            self.given[cells] += inflow
        values, *places = map(np.concatenate, zip(*pairs, strict=True))
        links = sparse.coo_array((values, places), (number.size,) * 2)
        return (links + links.T).tocsr(), leak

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
        """By side and by named region of air."""
        flows = {}
        for name, cells, link, inflow in self.contacts:
            if name:
                flows[name] = flows.get(name, 0) + (inflow - link * field.ravel()[cells]).sum()
        return flows


def exchange(condition, half, area):
    """A cell at T gains inflow - link * T through such a face."""
    condition = {} if condition == "insulated" else condition
    if "temperature" in condition:
        return 1 / half, condition["temperature"] / half
    flux = area * condition.get("flux", 0)
    if "convection" not in condition:
        return 0 * area, flux
    air = condition["convection"]
    film = (1 / air["h"] if "h" in air else air["resistance"]) / area
    return 1 / (half + film), (air["ambient"] + flux * film) / (half + film)
