# yaml-language-server: $schema=../docs/job.schema.json
# ISO 10211, case 4: an iron bar through a layer of insulation.
# 0.540 W should cross it, and the warmest point of the outer face should be at 0.805 °C.
conduction:
  size: {width: 1, height: 0.6, depth: 1}
  cell: {min: 0.0005, max: 0.1, growth: 1.5}
  materials:
    insulation: {conductivity: 0.1}
    iron: {conductivity: 50}
  material: insulation
  regions:
    - name: inside
      rect: {x: 0, y: 0.2, width: 1, height: 0.4}
      surface: {convection: &inside {resistance: 0.1, ambient: 1}}
    - {box: {x: 0.45, y: 0, z: 0.475, width: 0.1, height: 0.6, depth: 0.05}, material: iron}
  boundary:
    top: {name: outside, convection: {resistance: 0.1, ambient: 0}}
    bottom: {name: inside, convection: *inside}
  steady: true
