# yaml-language-server: $schema=../docs/job.schema.json
# Finds the edges in every image of a folder, and keeps the blurred stage too.
image:
  inputs: ../data/scenes
  chain:
    - grayscale
    - gaussian_blur: {sigma: 2}
    - save: {name: blurred}
    - sobel
    - threshold: {level: otsu}
  save: {format: png}
