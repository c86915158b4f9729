# yaml-language-server: $schema=../docs/job.schema.json
# Turns a tree of camera JPEGs into upright 224 by 224 crops. Add `read: {shrink: true}` for speed.
image:
  inputs: ../data/camera/**/*.jpg
  chain:
    - resize: {width: 256, height: 256, fit: cover}
    - crop: {width: 224, height: 224}
    - channels: {order: rgb}
  save: {format: jpeg, quality: 95}
