# yaml-language-server: $schema=../docs/job.schema.json
# The textbook room: a hot plate, a few cold spots, and a warm corner that is left to cool.
heat:
  grid: {width: 1024, height: 1024}
  k: 0.25
  steps: 9000
  initial:
    regions:
      - {rect: {x: 0, y: 800, width: 200, height: 224}, temperature: 1}
  heaters:
    - {rect: {x: 301, y: 311, width: 299, height: 290}, temperature: 1}
    - {point: {x: 100, y: 100}, temperature: 0.50005}
    - {point: {x: 100, y: 700}, temperature: 0.0001}
    - {point: {x: 300, y: 300}, temperature: 0.0001}
    - {point: {x: 700, y: 200}, temperature: 0.0001}
    - {rect: {x: 400, y: 800, width: 100, height: 100}, temperature: 0.0001}
  probes:
    plate: {x: 300, y: 450}
    corner: {x: 199, y: 800}
  record:
    snapshots: {every: 900}
    frames: {every: 90}
    probes: {every: 10}
