# yaml-language-server: $schema=../docs/job.schema.json
# ISO 10211, case 2: a roof section with an aluminium thermal bridge. It should pass 9.5 W/m.
x-aluminium: &aluminium {conductivity: 230}
conduction:
  size: {width: 0.5, height: 0.0475}
  cell: 0.0005
  material: {conductivity: 0.029}   # insulation
  regions:
    - {rect: {x: 0, y: 0, width: 0.5, height: 0.006}, material: {conductivity: 1.15}}         # concrete
    - {rect: {x: 0, y: 0.006, width: 0.015, height: 0.005}, material: {conductivity: 0.12}}   # wood
    - {rect: {x: 0, y: 0.011, width: 0.015, height: 0.0015}, material: *aluminium}
    - {rect: {x: 0, y: 0.011, width: 0.0015, height: 0.0365}, material: *aluminium}
    - {rect: {x: 0, y: 0.046, width: 0.5, height: 0.0015}, material: *aluminium}
  boundary:
    top: {convection: {h: 16.666666667, ambient: 0}}       # 1 / 0.06
    bottom: {convection: {h: 9.090909091, ambient: 20}}    # 1 / 0.11
  steady: true
  probes:
    A: {x: 0, y: 0}
    B: {x: 0.5, y: 0}
    C: {x: 0, y: 0.006}
    D: {x: 0.015, y: 0.006}
    E: {x: 0.5, y: 0.006}
    F: {x: 0, y: 0.011}
    G: {x: 0.015, y: 0.011}
    H: {x: 0, y: 0.0475}
    I: {x: 0.5, y: 0.0475}
