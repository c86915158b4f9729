# yaml-language-server: $schema=../docs/job.schema.json
# NAFEMS benchmark T4: a steady plate with one hot edge and two that convect. E should be 18.25 °C.
conduction:
  size: {width: 0.6, height: 1.0}
  cell: 0.005
  material: {conductivity: 52}
  boundary:
    top: {temperature: 100}
    left: insulated
    right: &air {convection: {h: 750, ambient: 0}}
    bottom: *air
  steady: true
  probes:
    E: {x: 0.6, y: 0.2}
