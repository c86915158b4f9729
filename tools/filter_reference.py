#!/usr/bin/env python3
"""Writes docs/filters.md from `gridkiln filters`, with pictures that gridkiln makes from each example."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/filters.md"
PICTURES = ROOT / "docs/filters"
SCENE = ROOT / "data/scenes/spheres.png"
WIDTH, HEIGHT = 144, 96

# Filters that would show nothing on the plain scene start from one with something to mend.
STARTS = {
    "colormap": "gray",
    "threshold": "gray",
    "median": "specks",
    "bilateral": "grain",
    "flatten": "alpha",
    "replace_nonfinite": "holes",
    "flat_field": "shaded",
    "fill_holes": "rings",
    "label": "disks",
}

# Labels are too dark to see as they are saved.
SHOWN_WITH = {"label": ", colormap: {name: viridis, range: [0, 5]}"}

INTRODUCTION = """\
<!-- Written by tools/filter_reference.py. Change the filters' descriptors or that tool, and run it. -->
# Filters

Each step of an image job's `chain` is a filter's name, or a map from that name to its parameters.
`gridkiln filters NAME` prints the same facts. Every filter gives the same bits on the CPU and the GPU.
`select`, `project`, `keep` and `combine` are in [Stacks](stacks.md), and `measure` in [Objects](objects.md).

{index}

## Rules for all filters

- **Values.** Filters work in float32 on the stored values, with black at 0 and white at 1. `v` is one sample.
  x runs right and y down.
- **Alpha.** The two blurs, `resize` and `rotate` weigh colour by alpha, and filter alpha and extra channels
  too. `crop`, `pad`, `flip`, right angles and `nearest` move all channels and change no value. The others
  work on straight colour and, unless they say so, leave alpha and extra channels alone.
- **Order.** For medians, minima and maxima, -0 is below +0 and NaN is above infinity. So `erode` and
  `median` remove a lone NaN, and `dilate` spreads it.
- **OpenEXR windows.** Sizes and positions refer to the stored pixels, the data window. If the two windows are
  equal they stay equal. Otherwise `crop` and `pad` leave the pixels where they are in the display window,
  `resize` scales both windows, and `flip` and `rotate` turn both about the middle of the display window.

A window may be larger than the image. `border` says what lies beyond the edge of `a b c`:

| border | reads |
|---|---|
| `clamp` | `a a \\| a b c` |
| `mirror` | `b a \\| a b c` |
| `mirror101` | `c b \\| a b c` |
| `wrap` | `b c \\| a b c` |
| `zero` | `0 0 \\| a b c`, which is transparent if there is alpha |
| `shrink` | nothing: a blur averages only the pixels inside |
"""


@dataclass(frozen=True)
class Filter:
    name: str
    help: str
    example: str
    parameters: list[tuple[str, str, str, str]]  # name, type, default and help

    @property
    def start(self) -> str:
        return STARTS.get(self.name, "scene")


def read_filters(program: Path) -> list[Filter]:
    listing = subprocess.run([program, "filters"], check=True, stdout=subprocess.PIPE, text=True).stdout
    filters = []
    for block in listing.strip().split("\n\n"):
        name, summary, example = block.splitlines()[:3]
        parameters = re.findall(r"^    (\w+): (.*); (.*)\n      (.*)$", block, re.MULTILINE)
        filters.append(Filter(name, summary.strip(), example.removeprefix("  example: "), parameters))
    return filters


def prose(text: str) -> str:
    return text.replace(" * ", " · ").replace("^2", "²").replace("<=", "≤")


def section(item: Filter) -> str:
    lines = [f"## {item.name}", "", prose(item.help), ""]
    if item.parameters:
        lines += ["| parameter | value | default | meaning |", "|---|---|---|---|"]
        for name, kind, fallback, meaning in item.parameters:
            default = re.sub(r"^default (.*)", r"`\1`", fallback)
            lines.append(f"| `{name}` | {kind} | {default} | {prose(meaning)} |")
        lines.append("")
    pictures = f"| ![before](filters/before_{item.start}.png) | ![after](filters/{item.name}.png) |"
    return "\n".join([*lines, f"| before | `{item.example}` |", "|---|---|", pictures, ""])


def page(filters: list[Filter]) -> str:
    index = ", ".join(f"[{item.name}](#{item.name})" for item in filters)
    return "\n".join([INTRODUCTION.format(index=index), *map(section, filters)])


def run_steps(program: Path, folder: Path, jobs: dict[str, tuple[Path, str]]) -> dict[str, Path]:
    """Takes an input and a step for each name, and gives the results as 8-bit PNG files."""
    save = "{format: png, depth: uint8, compression: zip}"
    documents = (
        f"name: {name}\nimage:\n  inputs: '{source}'\n  chain: [{step}]\n  save: {save}\n"
        for name, (source, step) in jobs.items()
    )
    (folder / "jobs.yaml").write_text("---\n".join(documents))
    subprocess.run([program, "run", folder / "jobs.yaml", "--log-level", "error"], check=True)
    return {
        name: folder / "out" / name / "images" / f"{source.stem}.png" for name, (source, _) in jobs.items()
    }


def write_starts(scene: Path, folder: Path) -> dict[str, Path]:
    """Spoils the scene in the ways that STARTS names, and writes the frames for flat_field's example."""
    rgb = np.asarray(Image.open(scene)).astype(np.int64)
    gray = rgb.sum(axis=2) // 3
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    chance = np.random.RandomState(1).randint(0, 100, (HEIGHT, WIDTH, 1))  # its stream never changes
    falling = (x - WIDTH // 2) ** 2 + (y - HEIGHT // 2) ** 2
    flat = 250 - falling // 40
    centres = ((25, 30), (50, 40), (110, 28), (85, 70), (112, 72))
    squared = np.min([(x - across) ** 2 + (y - down) ** 2 for across, down in centres], axis=0)
    levels = {
        "disks": 255 * (squared < 256),
        "rings": 255 * ((squared < 256) & (squared > 60)),
        "scene": rgb,
        "gray": gray,
        "specks": np.where(chance < 8, 255, rgb),
        "grain": rgb + chance // 3 - 16,
        "alpha": np.dstack([rgb, 400 - falling // 8]),
        "shaded": 10 + rgb * (flat[..., None] - 10) // 255,
        "flat": flat,
        "dark": np.full_like(flat, 10),
    }
    for name, values in levels.items():
        Image.fromarray(values.clip(0, 255).astype(np.uint8)).save(folder / f"{name}.png")
    Image.fromarray(np.where(chance[..., 0] < 8, np.nan, gray / 255).astype(np.float32)).save(
        folder / "holes.tif"
    )
    return {name: folder / f"{name}.png" for name in levels} | {"holes": folder / "holes.tif"}


def make_pictures(program: Path, filters: list[Filter], folder: Path) -> dict[str, Path]:
    small = run_steps(program, folder, {"small": (SCENE, f"resize: {{width: {WIDTH}, height: {HEIGHT}}}")})
    starts = write_starts(small["small"], folder)
    before = {f"before_{item.start}": (starts[item.start], "") for item in filters}
    after = {
        item.name: (starts[item.start], item.example + SHOWN_WITH.get(item.name, "")) for item in filters
    }
    return {f"{name}.png": path for name, path in run_steps(program, folder, before | after).items()}


def shows_the_same(kept: Path, made: Path) -> bool:
    """Compares pixels, because the bytes depend on the version of zlib."""
    return kept.exists() and np.array_equal(Image.open(kept), Image.open(made))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/gridkiln")
    parser.add_argument(
        "--check", action="store_true", help="write nothing; exit with 1 if anything is stale"
    )
    options = parser.parse_args()
    filters = read_filters(options.program)
    with tempfile.TemporaryDirectory() as scratch:
        pictures = make_pictures(options.program, filters, Path(scratch))
        changed = [name for name, made in pictures.items() if not shows_the_same(PICTURES / name, made)]
        unused = [path for path in PICTURES.glob("*.png") if path.name not in pictures]
        if options.check:
            stale = [*changed, *(path.name for path in unused)]
            if PAGE.read_text(encoding="utf-8") != page(filters):
                stale.append(PAGE.name)
            if stale:
                print(f"Out of date: {', '.join(stale)}. Run tools/filter_reference.py.", file=sys.stderr)
            return 1 if stale else 0
        PICTURES.mkdir(parents=True, exist_ok=True)
        for name in changed:
            shutil.copyfile(pictures[name], PICTURES / name)
    for path in unused:
        path.unlink()
    PAGE.write_text(page(filters), encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
