# yaml-language-server: $schema=../docs/job.schema.json
# A processor on its heat spreader and sink, with the layers of HotSpot's first example. z runs from the silicon
# to the sink's far face, where 40 W should leave at a mean of 322.15 K.
conduction:
  origin: {x: -0.03, y: -0.03, z: 0}
  size: {width: 0.06, height: 0.06, depth: 0.00807}
  cell: {min: 0.0001, max: 0.004, growth: 1.6}
  temperature_unit: K
  materials:
    silicon: {conductivity: 130}
    interface: {conductivity: 4}
    copper: {conductivity: 400}
  material: void
  regions:
    - name: die
      box: {x: -0.008, y: -0.008, z: 0, width: 0.016, height: 0.016, depth: 0.00015}
      material: silicon
    - box: {x: -0.008, y: -0.008, z: 0.00015, width: 0.016, height: 0.016, depth: 0.00002}
      material: interface
    - name: spreader
      box: {x: -0.015, y: -0.015, z: 0.00017, width: 0.03, height: 0.03, depth: 0.001}
      material: copper
    - name: sink
      box: {x: -0.03, y: -0.03, z: 0.00117, width: 0.06, height: 0.06, depth: 0.0069}
      material: copper
  heaters:
    - {name: cache, box: {x: -0.008, y: -0.008, z: 0, width: 0.016, height: 0.01, depth: 0.00015}, power: 10}
    - {name: core, box: {x: -0.003, y: 0.002, z: 0, width: 0.006, height: 0.006, depth: 0.00015}, power: 30}
  boundary:
    back: {convection: {h: 2777.8, ambient: 318.15}}
  steady: true
  record:
    frames: {slice: {z: 0}, range: [322, 335]}
