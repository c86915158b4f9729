# yaml-language-server: $schema=../docs/job.schema.json
# Soft half-size proxies of an OpenEXR sequence. Alpha and the overscan are kept.
image:
  inputs: ../data/sequence/shot.*.exr
  chain:
    - resize: {scale: 0.5}
    - gaussian_blur: {sigma: 0.8}
    - linear_to_srgb
