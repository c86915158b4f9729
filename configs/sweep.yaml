# yaml-language-server: $schema=../docs/job.schema.json
# Six plates that differ in their rate and their heater; sweep.csv compares them.
heat:
  grid: {width: 256, height: 256}
  k: 0.25
  steps: 5000
  initial: 20
  boundary: {left: {temperature: 20}}
  heaters:
    - {circle: {x: 160, y: 128, radius: 24}, temperature: 80}
  probes:
    middle: {x: 100, y: 128}
sweep:
  heat.k: [0.1, 0.25]
  heat.heaters.0.temperature: {from: 60, to: 100, step: 20}
