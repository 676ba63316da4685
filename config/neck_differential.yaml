# A head that pans, on a differential: its two servos nod it by turning together, and roll it by
# turning against each other. See docs/necks.md.
version: 1
head:
  - {name: pan, axis: z, range: [-1.4, 1.4], velocity: 3}
  - {name: tilt, axis: y, offset: [0, 0, 0.08], range: [-0.7, 0.7], velocity: 3}
  - {name: roll, axis: x, range: [-0.5, 0.5], velocity: 3}
gaze_ray: {link: roll_link, origin: [0.07, 0, 0.08], direction: x}

actuators:
  - {name: neck_left, joints: {tilt: 1.5, roll: 1}, range: [-0.9, 0.9], velocity: 3}
  - {name: neck_right, joints: {tilt: 1.5, roll: -1}, range: [-0.9, 0.9], velocity: 3}

servos:
  - protocol: feetech
    port: /dev/serial/by-id/YOUR-ADAPTER
    joints:
      - {name: pan, id: 1}
      - {name: neck_left, id: 2}
      - {name: neck_right, id: 3, direction: -1}
