"""What each filter must give, from SciPy, Pillow, scikit-image or plain float64 NumPy."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from skimage import filters, morphology

Pixels = NDArray[np.float64]  # rows, columns, channels
Operation = Callable[[Pixels], Pixels]
PadMode = Literal["edge", "symmetric", "reflect", "wrap", "constant"]

SCIPY_MODES = {
    "clamp": "nearest",
    "mirror": "reflect",
    "mirror101": "mirror",
    "wrap": "grid-wrap",
    "zero": "grid-constant",
}
PAD_MODES: dict[str, PadMode] = {
    "clamp": "edge",
    "mirror": "symmetric",
    "mirror101": "reflect",
    "wrap": "wrap",
    "zero": "constant",
}
PILLOW_FILTERS = {
    "box": Image.Resampling.BOX,
    "linear": Image.Resampling.BILINEAR,
    "cubic": Image.Resampling.BICUBIC,
    "lanczos": Image.Resampling.LANCZOS,
}


@dataclass(frozen=True)
class Picture:
    pixels: Pixels  # the colours, then straight alpha if there is one, then extras
    colours: int

    @property
    def has_alpha(self) -> bool:
        return bool(self.pixels.shape[2] > self.colours)


@dataclass(frozen=True)
class Case:
    name: str
    parameters: dict[str, Any]
    expect: Callable[[Picture], Pixels]
    tolerance: float = 2e-6

    def __str__(self) -> str:
        return ",".join([self.name, *(f"{key}={value}"[:24] for key, value in self.parameters.items())])


def on_colours(operation: Operation) -> Callable[[Picture], Pixels]:
    def expect(picture: Picture) -> Pixels:
        colours, others = np.split(picture.pixels, [picture.colours], axis=2)
        return np.concatenate([operation(colours), others], axis=2)

    return expect


def weighed(operation: Operation) -> Callable[[Picture], Pixels]:
    def expect(picture: Picture) -> Pixels:
        if not picture.has_alpha:
            return operation(picture.pixels)
        count = picture.colours
        pixels = picture.pixels.copy()
        pixels[..., :count] *= pixels[..., count, None]
        pixels = operation(pixels)
        alpha = pixels[..., count, None]
        pixels[..., :count] /= np.where(alpha == 0, 1, alpha)
        return pixels

    return expect


def moved(operation: Operation) -> Callable[[Picture], Pixels]:
    return lambda picture: operation(picture.pixels)


def each_plane(function: Callable[..., Pixels], pixels: Pixels, *arguments: Any, **options: Any) -> Pixels:
    """Debian 12's SciPy cannot be told which axes to filter."""
    return np.dstack([function(plane, *arguments, **options) for plane in np.moveaxis(pixels, 2, 0)])


def extended(pixels: Pixels, rows: tuple[int, int], columns: tuple[int, int], border: str) -> Pixels:
    if border != "wrap":
        return np.pad(pixels, (rows, columns, (0, 0)), PAD_MODES[border])
    # Debian 12's NumPy loses the period when it pads by more than the image's size.
    for axis, (before, after) in enumerate((rows, columns)):
        pixels = pixels.take(range(-before, pixels.shape[axis] + after), axis, mode="wrap")
    return pixels


def padded(pixels: Pixels, reach: int, border: str) -> Pixels:
    return extended(pixels, (reach, reach), (reach, reach), border)


def windowed(
    pixels: Pixels, function: Callable[..., Pixels], reach: int, border: str, **options: Any
) -> Pixels:
    """Pads first, because SciPy's own borders go wrong for some windows far larger than the image."""
    height, width, _ = pixels.shape
    return function(padded(pixels, reach, border), **options)[reach : reach + height, reach : reach + width]


def blurred(pixels: Pixels, function: Callable[..., Pixels], size: float, border: str) -> Pixels:
    if border == "shrink":
        return blurred(pixels, function, size, "zero") / blurred(np.ones_like(pixels), function, size, "zero")
    return each_plane(function, pixels, size, mode=SCIPY_MODES[border])


def sharpened(pixels: Pixels, sigma: float, amount: float, border: str) -> Pixels:
    return pixels + amount * (pixels - blurred(pixels, ndimage.gaussian_filter, sigma, border))


def sobel(pixels: Pixels, output: str) -> Pixels:
    y, x = (
        np.dstack([ndimage.sobel(plane, axis) / 4 for plane in np.moveaxis(pixels, 2, 0)]) for axis in (0, 1)
    )
    outputs: dict[str, Pixels] = {"x": x, "y": y, "magnitude": np.hypot(x, y)}
    return outputs[output]


def bilateral(pixels: Pixels, sigma: float, sigma_range: float, border: str) -> Pixels:
    radius = math.ceil(2 * sigma)
    around = padded(pixels, radius, border)
    total, weights = np.zeros_like(pixels), np.zeros_like(pixels[..., :1])
    for y, x in np.argwhere(morphology.disk(radius)):
        other = around[y : y + pixels.shape[0], x : x + pixels.shape[1]]
        distance = (x - radius) ** 2 + (y - radius) ** 2
        difference = ((other - pixels) ** 2).sum(axis=2, keepdims=True)
        weight = np.exp(-distance / (2 * sigma**2) - difference / (2 * sigma_range**2))
        total += weight * other
        weights += weight
    return total / weights


def morphed(pixels: Pixels, name: str, radius: int, shape: str, border: str) -> Pixels:
    footprint = morphology.disk(radius) if shape == "disk" else np.ones((2 * radius + 1,) * 2)

    def extreme(values: Pixels, pick: np.ufunc) -> Pixels:
        windows = np.lib.stride_tricks.sliding_window_view(padded(values, radius, border), values.shape)[
            :, :, 0
        ]
        best: Pixels = pick.reduce(windows[footprint > 0])
        return best

    if name in ("erode", "dilate"):
        return extreme(pixels, np.minimum if name == "erode" else np.maximum)
    if name == "close":
        return extreme(extreme(pixels, np.maximum), np.minimum)
    opened = extreme(extreme(pixels, np.minimum), np.maximum)
    return opened if name == "open" else pixels - opened


def blur_cases() -> Iterator[Case]:
    for border in [*SCIPY_MODES, "shrink"]:
        for radius in (0, 2, 40, 70):
            box = partial(blurred, function=ndimage.uniform_filter, size=2 * radius + 1, border=border)
            yield Case("box_blur", {"radius": radius, "border": border}, weighed(box))
        for sigma in (0.1, 1.3, 20):
            bell = partial(blurred, function=ndimage.gaussian_filter, size=sigma, border=border)
            yield Case("gaussian_blur", {"sigma": sigma, "border": border}, weighed(bell))
        given: dict[str, Any] = {"sigma": 1.5, "amount": 0.7, "border": border}
        yield Case("unsharp", given, on_colours(partial(sharpened, **given)))


def window_cases(border: str) -> Iterator[Case]:
    def case(
        name: str, given: dict[str, Any], function: Callable[..., Pixels], reach: int, tolerance: float = 2e-6
    ) -> Case:
        operation = partial(windowed, function=function, reach=reach, border=border)
        return Case(name, given | {"border": border}, on_colours(operation), tolerance)

    for output in ("magnitude", "x", "y"):
        yield case("sobel", {"output": output}, partial(sobel, output=output), 1)
    yield case("laplacian", {}, partial(each_plane, ndimage.laplace), 1)
    for shape in ((3, 5), (7, 1), (13, 11)):
        kernel = np.random.default_rng(3).integers(-4, 5, shape) / 16
        yield case(
            "convolve", {"kernel": kernel.tolist()}, partial(ndimage.convolve, weights=kernel[..., None]), 6
        )
    for radius in (1, 2, 3, 5):
        median = partial(each_plane, ndimage.median_filter, size=2 * radius + 1)
        yield case("median", {"radius": radius}, median, radius, tolerance=0)
    given: dict[str, Any] = {"sigma": 1.7, "sigma_range": 0.3, "border": border}
    yield Case("bilateral", given, on_colours(partial(bilateral, **given)))
    for name, radius in (("erode", 1), ("dilate", 13), ("open", 2), ("close", 5), ("top_hat", 7)):
        for footprint in ("square", "disk"):
            given = {"radius": radius, "shape": footprint, "border": border}
            yield Case(
                name,
                given,
                on_colours(partial(morphed, name=name, **given)),
                6e-8 if name == "top_hat" else 0,
            )


def otsu(pixels: Pixels) -> Pixels:
    if pixels.min() == pixels.max():
        return np.zeros_like(pixels)
    bins = np.minimum((pixels - pixels.min()) / np.ptp(pixels) * 65536, 65535).astype(np.int64)
    counts = np.bincount(bins.ravel()).astype(np.float64)
    above: Pixels = (bins > filters.threshold_otsu(hist=counts)).astype(np.float64)
    return above


def stretched(pixels: Pixels, low: float, high: float) -> Pixels:
    black, white = np.percentile(pixels, [low, high])
    return (pixels - float(black)) / (float(white - black) or 1)


def tone_cases() -> Iterator[Case]:
    yield Case("threshold", {"level": 0.5}, on_colours(lambda v: np.where(v > 0.5, 1.0, 0.0)), 0)
    yield Case("threshold", {"level": "otsu"}, on_colours(otsu), 0)
    yield Case("invert", {}, on_colours(lambda v: 1 - v), 6e-8)
    yield Case("linear", {"gain": -2.5, "offset": 0.3}, on_colours(lambda v: -2.5 * v + 0.3))
    yield Case("gamma", {"value": 2.2}, on_colours(lambda v: v ** (1 / 2.2)), 6e-8)
    yield Case("gamma", {"value": 0.25}, on_colours(lambda v: v**4), 6e-8)
    yield Case("clamp", {"min": 0.25, "max": 0.5}, on_colours(lambda v: v.clip(0.25, 0.5)), 0)
    yield Case("normalize", {}, on_colours(partial(stretched, low=0, high=100)), 6e-8)
    yield Case("normalize", {"low": 2.5, "high": 90}, on_colours(partial(stretched, low=2.5, high=90)))
    decode = on_colours(lambda v: np.where(v <= 0.04045, v / 12.92, ((v + 0.055) / 1.055) ** 2.4))
    yield Case("srgb_to_linear", {}, decode, 6e-8)
    encode = on_colours(lambda v: np.where(v <= 0.0031308, v * 12.92, 1.055 * v ** (1 / 2.4) - 0.055))
    yield Case("linear_to_srgb", {}, encode, 6e-8)
    yield Case("replace_nonfinite", {"value": 3}, moved(lambda v: v), 0)


def gray(colours: Pixels, weights: tuple[float, float, float]) -> Pixels:
    if colours.shape[2] < 3:
        return colours
    return np.dstack([colours[..., :3] @ weights, colours[..., 3:]])


def flattened(picture: Picture, background: float) -> Pixels:
    if not picture.has_alpha:
        return picture.pixels
    colours, alpha, extras = np.split(picture.pixels, [picture.colours, picture.colours + 1], axis=2)
    return np.dstack([colours * alpha + background * (1 - alpha), extras])


def colour_cases() -> Iterator[Case]:
    yield Case("grayscale", {}, on_colours(partial(gray, weights=(0.2126, 0.7152, 0.0722))))
    yield Case("grayscale", {"weights": "rec601"}, on_colours(partial(gray, weights=(0.299, 0.587, 0.114))))
    yield Case("flatten", {"background": 0.75}, partial(flattened, background=0.75))
    yield Case("channels", {"order": [0, 0, 0]}, moved(lambda v: v[..., [0, 0, 0]]), 0)


def resized(pixels: Pixels, size: tuple[int, int], name: str) -> Pixels:
    planes = (Image.fromarray(plane.astype(np.float32)) for plane in np.moveaxis(pixels, 2, 0))
    return np.dstack([np.asarray(plane.resize(size, PILLOW_FILTERS[name]), np.float64) for plane in planes])


def nearest(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    rows, columns = (
        (2 * np.arange(to) + 1) * length // (2 * to)
        for length, to in zip(pixels.shape, size[::-1], strict=False)
    )
    chosen: Pixels = pixels[rows][:, columns]
    return chosen


def rotated(pixels: Pixels, degrees: float, border: str) -> Pixels:
    sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    turn = np.array(
        [[cosine, -sine], [sine, cosine]]
    )  # from (row, column) in the result to those in the source
    size = np.array(pixels.shape[:2])
    canvas = np.ceil(np.abs(turn) @ size).astype(int)
    offset = (size - 1) / 2 - turn @ ((canvas - 1) / 2)
    reach = int(size.max()) + 2
    planes = np.moveaxis(padded(pixels, reach, border), 2, 0)
    return np.dstack(
        [ndimage.affine_transform(plane, turn, offset + reach, tuple(canvas), order=1) for plane in planes]
    )


def geometry_cases() -> Iterator[Case]:
    for size in ((1, 1), (11, 50), (100, 7), (200, 90)):
        sides = {"width": size[0], "height": size[1]}
        yield Case("resize", sides | {"filter": "nearest"}, moved(partial(nearest, size=size)), 0)
        for name in PILLOW_FILTERS:
            yield Case("resize", sides | {"filter": name}, weighed(partial(resized, size=size, name=name)))
    for border in PAD_MODES:
        pad = partial(extended, rows=(0, 2), columns=(9, 40), border=border)
        yield Case("pad", {"left": 9, "right": 40, "bottom": 2, "border": border}, moved(pad), 0)
        turn = partial(rotated, degrees=-117.5, border=border)
        yield Case("rotate", {"degrees": -117.5, "border": border}, weighed(turn))
    for degrees in (0, 90, 180, 270, -90, 450):
        yield Case("rotate", {"degrees": degrees}, moved(partial(np.rot90, k=-degrees // 90)), 0)
    yield Case("flip", {"axis": "x"}, moved(lambda v: v[:, ::-1]), 0)
    yield Case("flip", {"axis": "y"}, moved(lambda v: v[::-1]), 0)
    centre = moved(lambda v: v[(v.shape[0] - 1) // 2, (v.shape[1] - 1) // 2][None, None])
    yield Case("crop", {"width": 1, "height": 1}, centre, 0)


def all_cases() -> list[Case]:
    windows = [case for border in SCIPY_MODES for case in window_cases(border)]
    return [*blur_cases(), *windows, *tone_cases(), *colour_cases(), *geometry_cases()]
