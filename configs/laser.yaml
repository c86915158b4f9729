# yaml-language-server: $schema=../docs/job.schema.json
# A 100 W laser melts a track in stainless steel at 0.5 m/s. The top edge is the plane of symmetry, so this half
# gets 50 W. Where /peak in temperature.h5 is above 1450 °C, the steel has melted.
conduction:
  size: {width: 0.0016, height: 0.0004, depth: 0.0003}
  cell: {x: 2e-5, y: 2e-5, z: 1e-5}
  material:
    conductivity: {by_temperature: [[20, 14], [1400, 32]]}
    density: 7900
    heat_capacity: {by_temperature: [[20, 470], [1400, 700], [1450, 800]]}
    melting: {from: 1400, to: 1450, latent_heat: 270e3}
  heaters:
    - gaussian: {sigma: {x: 5e-5, y: 5e-5, z: 0}}
      path: [[0, 0.0002, 0, 0], [0.0024, 0.0014, 0, 0]]
      power: 50
  boundary:
    front: {convection: {h: 20, ambient: 20}, radiation: {emissivity: 0.4, ambient: 20}}
  initial: 20
  duration: 0.0024
  probes:
    surface: {x: 0.0008, y: 0, z: 0}
    below: {x: 0.0008, y: 0, z: 0.00005}
  record:
    snapshots: {fields: [peak]}
    frames: {every: 0.0002, range: [20, 3000], slice: {y: 0}}
    probes: {every: 0.00002}
