# yaml-language-server: $schema=../docs/job.schema.json
# The effective conductivity of a scanned foam: a stack of 48 pages, labelled 0 for pores, 1 for resin and 2 for filler.
# With 1 K across a cube of 0.48 mm, it is the heat flow at the front over 0.00048 m.
conduction:
  size: {width: 0.00048, height: 0.00048, depth: 0.00048}
  cell: 0.00001
  materials:
    air: {conductivity: 0.026}
    resin: {conductivity: 0.2}
    filler: {conductivity: 30}
  material: air
  regions:
    - {labels: ../data/foam.tif, materials: {1: resin, 2: filler}}
  boundary:
    front: {temperature: 1}
    back: {temperature: 0}
  steady: true
  record:
    snapshots: {fields: [temperature, heat_flux, material]}
