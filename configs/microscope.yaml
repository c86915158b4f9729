# yaml-language-server: $schema=../docs/job.schema.json
# Counts the cells in 16-bit frames: evens out the lamp, removes hot pixels and the background, divides the
# cells that touch, and measures each. The masks go to masks/, the labels to images/, and the figures to cells.csv.
image:
  inputs: ../data/microscope/wells
  chain:
    - flat_field: {flat: ../data/microscope/flat.tif, dark: ../data/microscope/dark.tif}
    - median: {radius: 1}
    - top_hat: {radius: 12, shape: disk}
    - keep: signal
    - threshold: {level: otsu}
    - fill_holes
    - save: {name: masks, depth: uint8}
    - label: {split: watershed, min_distance: 3, min_area: 20}
    - measure: {name: cells, of: signal, scale: stored}
