# yaml-language-server: $schema=../docs/job.schema.json
# An insulated brick wall through a year of made-up hourly weather. surfaces.left.energy is what it costs to heat.
conduction:
  size: {width: 0.3, height: 0.01}
  cell: 0.01
  material: {conductivity: 0.8, density: 1800, heat_capacity: 900}
  regions:
    - rect: {x: 0.2, y: 0, width: 0.1, height: 0.01}
      material: {conductivity: 0.04, density: 30, heat_capacity: 1400}
  boundary:
    left: {convection: {resistance: 0.13, ambient: 20}}
    right:
      convection:
        resistance: 0.04
        ambient: {table: {file: ../data/weather.csv, time: hour, value: air, time_unit: h}}
  initial: 18
  duration: 31536000
  method: implicit
  time_step: 3600
  probes:
    inside: {x: 0, y: 0.005}
    outside: {x: 0.3, y: 0.005}
  record:
    probes: {every: 21600}
