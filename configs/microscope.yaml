# yaml-language-server: $schema=../docs/job.schema.json
# Finds the cells in 16-bit frames: evens out the lamp, removes hot pixels and the background, and splits.
image:
  inputs: ../data/microscope/wells
  chain:
    - flat_field: {flat: ../data/microscope/flat.tif, dark: ../data/microscope/dark.tif}
    - median: {radius: 1}
    - top_hat: {radius: 12, shape: disk}
    - threshold: {level: otsu}
  save: {depth: uint8}
