# yaml-language-server: $schema=../docs/job.schema.json
# How hot does a steel plate get in ten minutes? It has a cartridge heater, a water pipe and a ceramic insert.
conduction:
  size: {width: 0.3, height: 0.2}
  cell: 0.002
  material: {conductivity: 52, density: 7850, heat_capacity: 460}
  regions:
    - rect: {x: 0.14, y: 0.04, width: 0.01, height: 0.12}
      material: {conductivity: 1.5, density: 2500, heat_capacity: 800}
  heaters:
    - rect: {x: 0.06, y: 0.08, width: 0.04, height: 0.04}
      power_density: {table: [[0, 0], [30, 1e7]]}   # W/m³, after a ramp of 30 s
    - {circle: {x: 0.23, y: 0.1, radius: 0.015}, temperature: 15}
  boundary: {convection: {h: 10, ambient: 20}}
  initial: 20
  duration: 600
  probes:
    heater: {x: 0.08, y: 0.1}
    behind insert: {x: 0.16, y: 0.1}
    corner: {x: 0, y: 0}
  record:
    snapshots: {every: 120}
    frames: {every: 30, range: [15, 165]}
    probes: {every: 5}
