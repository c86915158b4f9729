"""Parts of conduction jobs."""

FOAM = {"conductivity": 0.02, "density": 30, "heat_capacity": 1400}
COPPER = {"conductivity": 200, "density": 8900, "heat_capacity": 385}
UNIT = {"conductivity": 1, "density": 1, "heat_capacity": 1}


def rect(x, y, width, height, **more):
    return {"rect": {"x": x, "y": y, "width": width, "height": height}, **more}


def plate(width, height, cell, material=UNIT, **more):
    return {"size": {"width": width, "height": height}, "cell": cell, "material": material, **more}


def box(x, y, z, width, height, depth, **more):
    return {"box": {"x": x, "y": y, "z": z, "width": width, "height": height, "depth": depth}, **more}


def body(width, height, depth, cell, material=UNIT, **more):
    return {
        **plate(width, height, cell, material, **more),
        "size": {"width": width, "height": height, "depth": depth},
    }


def air(h, ambient, **more):
    return {"convection": {"h": h, "ambient": ambient}, **more}


MIXED = plate(
    0.37,
    0.23,
    0.01,
    FOAM,
    regions=[rect(0.05, 0.07, 0.4, 0.01, material=COPPER), rect(0.1, 0, 0.03, 0.2, material=COPPER)],
    heaters=[rect(0.11, 0.1, 0.1, 0.05, power_density=2e4), rect(0.18, 0.13, 0.04, 0.1, temperature=35)],
    boundary={
        "left": {"temperature": 10},
        "right": {"convection": {"h": 25, "ambient": -5}},
        "top": {"flux": 40},
        "bottom": {"convection": {"h": 8, "ambient": 20}},
    },
)


GRAIN = {"conductivity": {"x": 30, "y": 0.3, "z": 5}, "density": 1800, "heat_capacity": 1100}
GRADED = {"min": 0.01, "max": 0.04, "growth": 1.6}
BUILT = body(
    0.14,
    0.1,
    0.09,
    0.01,
    "foam",
    origin={"x": -0.04, "y": 0.3, "z": 0},
    materials={"foam": FOAM, "board": GRAIN},
    regions=[
        box(-0.02, 0.32, 0.01, 0.1, 0.02, 0.05, name="board", material="board"),
        rect(0.02, 0.3, 0.02, 0.08, material=COPPER),
        box(0.04, 0.34, 0.03, 1, 0.04, 0.03, name="duct", surface=air(40, 5, flux=60)),
        box(-0.04, 0.38, 0.06, 0.04, 0.02, 0.03, surface="insulated"),
    ],
    heaters=[
        box(-0.02, 0.32, 0.01, 0.04, 0.02, 0.02, power_density=2e4),
        box(0, 0.32, 0.01, 0.08, 0.04, 0.05, name="chip", power=3),
        box(0.08, 0.3, 0, 0.02, 0.02, 0.01, temperature=35),
    ],
    boundary={
        "left": {"temperature": 10},
        "right": {"convection": {"resistance": 0.13, "ambient": 20}},
        "top": {"flux": 40},
        "back": air(8, -5, flux=25),
    },
)
