# yaml-language-server: $schema=../docs/job.schema.json
# Neumann's problem: molten aluminium freezes from a cold wall. After 6 s the front should be at 11.19 mm.
conduction:
  size: {width: 0.1, height: 0.0001}
  cell: 0.0001
  material:
    conductivity: {by_temperature: [[659.95, 210], [660.05, 95]]}
    density: 2400
    heat_capacity: {by_temperature: [[659.95, 1250], [660.05, 1075]]}
    melting: {from: 659.95, to: 660.05, latent_heat: 450200}
  boundary:
    left: {temperature: 580}
    right: {temperature: 740}
  initial: 740
  duration: 6
  method: implicit
  time_step: 0.02
  probes:
    A: {x: 0.005, y: 0}
    B: {x: 0.01, y: 0}
    C: {x: 0.015, y: 0}
    D: {x: 0.02, y: 0}
  record:
    snapshots: {every: 1}
    probes: {every: 0.1}
