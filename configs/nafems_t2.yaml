# yaml-language-server: $schema=../docs/job.schema.json
# NAFEMS benchmark T2: a bar held at 1000 K whose right end radiates to 300 K. That end should be at 926.97 K.
conduction:
  size: {width: 0.1, height: 0.01}
  cell: 0.01
  material: {conductivity: 55.563}
  temperature_unit: K
  boundary:
    left: {temperature: 1000}
    right: {radiation: {emissivity: 0.98, ambient: 300}}
  steady: true
  probes:
    B: {x: 0.1, y: 0.005}
