# A head on six rods, on a body that turns, with the dimensions, horn ranges and servo ids that Pollen
# Robotics publishes for Reachy Mini (github.com/pollen-robotics/reachy_mini). The speeds are cautious
# choices. It has not been run on that robot: check each `zero` with `limber servo calibrate`.
# See docs/necks.md.
version: 1
head:
  - {name: body_rotation, axis: z, range: [!degrees -160, !degrees 160], velocity: 3}
  - {name: head, type: floating, offset: [0, 0, 0.177], range: [-1, 1], travel: 0.05, velocity: 3}
spine: [body_rotation]
gaze_ray: {link: head_link, origin: [0.0437, 0, 0.0512], direction: x}

actuators:
  - name: stewart_1
    shaft: {link: body_rotation_link, origin: [0.02699, 0.02675, 0.07663], axis: [-0.5, -0.86603, 0]}
    rod: {horn: [0.03464, -0.02, 0], link: head_link, end: [0.02065, 0.02176, 0], length: 0.085}
    range: [!degrees -48, !degrees 80]
    velocity: 4
  - name: stewart_2
    shaft: {link: body_rotation_link, origin: [0.00967, 0.03675, 0.07663], axis: [-0.5, -0.86603, 0]}
    rod: {horn: [-0.03464, 0.02, 0], link: head_link, end: [0.00852, 0.02876, 0], length: 0.085}
    range: [!degrees -80, !degrees 70]
    velocity: 4
  - name: stewart_3
    shaft: {link: body_rotation_link, origin: [-0.03666, 0.01, 0.07663], axis: [1, 0, 0]}
    rod: {horn: [0, 0.04, 0], link: head_link, end: [-0.02917, 0.007, 0], length: 0.085}
    range: [!degrees -48, !degrees 80]
    velocity: 4
  - name: stewart_4
    shaft: {link: body_rotation_link, origin: [-0.03666, -0.01, 0.07663], axis: [1, 0, 0]}
    rod: {horn: [0, -0.04, 0], link: head_link, end: [-0.02917, -0.007, 0], length: 0.085}
    range: [!degrees -80, !degrees 48]
    velocity: 4
  - name: stewart_5
    shaft: {link: body_rotation_link, origin: [0.00967, -0.03675, 0.07663], axis: [-0.5, 0.86603, 0]}
    rod: {horn: [-0.03464, -0.02, 0], link: head_link, end: [0.00852, -0.02876, 0], length: 0.085}
    range: [!degrees -70, !degrees 80]
    velocity: 4
  - name: stewart_6
    shaft: {link: body_rotation_link, origin: [0.02699, -0.02675, 0.07663], axis: [-0.5, 0.86603, 0]}
    rod: {horn: [0.03464, 0.02, 0], link: head_link, end: [0.02065, -0.02176, 0], length: 0.085}
    range: [!degrees -80, !degrees 48]
    velocity: 4

servos:
  - protocol: dynamixel
    port: /dev/serial/by-id/YOUR-ADAPTER
    baud: 1000000
    joints:
      - {name: body_rotation, id: 10}
      - {name: stewart_1, id: 11}
      - {name: stewart_2, id: 12}
      - {name: stewart_3, id: 13}
      - {name: stewart_4, id: 14}
      - {name: stewart_5, id: 15}
      - {name: stewart_6, id: 16}
