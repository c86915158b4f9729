# yaml-language-server: $schema=../docs/job.schema.json
# ISO 10211, case 3: the corner of two rooms, whose floor slab runs out into a balcony. z is up.
# The lower room should give 46.09 W and the upper 13.89 W, with coldest surfaces of 11.32 and 11.11 °C.
conduction:
  origin: {x: -0.1, y: -0.7, z: 0}
  size: {width: 1.3, height: 1.9, depth: 2.15}
  cell: {min: 0.004, max: 0.1, growth: 1.4}
  materials:
    outer wall: {conductivity: 1.0}
    insulation: {conductivity: 0.04}
    inner wall: {conductivity: 0.7}
    screed: {conductivity: 1.0}
    slab: {conductivity: 2.5}
  material: outer wall
  regions:
    - name: outside
      rect: {x: -0.1, y: -0.7, width: 1.3, height: 0.6}
      surface: {convection: &outside {resistance: 0.05, ambient: 0}}
    - {rect: {x: 0, y: 0, width: 1.2, height: 1.2}, material: insulation}
    - {rect: {x: 0.05, y: 0.05, width: 1.15, height: 1.15}, material: inner wall}
    - name: lower room
      box: {x: 0.2, y: 0.2, z: 0, width: 1, height: 1, depth: 1}
      surface: {convection: {resistance: 0.2, ambient: 20}}
    - name: upper room
      box: {x: 0.2, y: 0.2, z: 1.2, width: 1, height: 1, depth: 0.95}
      surface: {convection: {resistance: 0.2, ambient: 15}}
    - {box: {x: 0.2, y: 0.2, z: 1.15, width: 1, height: 1, depth: 0.05}, material: screed}
    - {box: {x: 0.05, y: -0.7, z: 1, width: 1.15, height: 1.9, depth: 0.15}, material: slab}
  boundary:
    left: {name: outside, convection: *outside}
    top: {name: outside, convection: *outside}
  steady: true
