# A head on a gimbal, which two push rods nod and roll from behind. A third rod opens its jaw.
# See docs/necks.md.
version: 1
head:
  - {name: pan, axis: z, range: [-1.4, 1.4], velocity: 3}
  - {name: tilt, axis: y, offset: [0, 0, 0.1], range: [-0.8, 0.8], velocity: 3}
  - {name: roll, axis: x, range: [-0.5, 0.5], velocity: 3}
  - {name: jaw, axis: y, offset: [0.02, 0, 0.03], range: [0, 0.4], velocity: 5}
gaze_ray: {link: roll_link, origin: [0.07, 0, 0.08], direction: x}

actuators:
  - name: neck_left
    shaft: {link: pan_link, origin: [-0.015, 0.03, 0.02], axis: y}
    rod: {horn: [-0.025, 0, 0], link: roll_link, end: [-0.04, 0.03, 0]}
    range: [-1.2, 1.2]
    velocity: 4
  - name: neck_right
    shaft: {link: pan_link, origin: [-0.015, -0.03, 0.02], axis: y}
    rod: {horn: [-0.025, 0, 0], link: roll_link, end: [-0.04, -0.03, 0]}
    range: [-1.2, 1.2]
    velocity: 4
  - name: jaw_servo
    shaft: {link: roll_link, origin: [0.03, 0, 0.07], axis: y}
    rod: {horn: [0.015, 0, 0], link: jaw_link, end: [0.025, 0, 0], length: 0.036}
    range: [-0.6, 1]
    velocity: 6

servos:
  - protocol: dynamixel
    port: /dev/serial/by-id/YOUR-ADAPTER
    baud: 1000000
    joints:
      - {name: pan, id: 1}
      - {name: neck_left, id: 2}
      - {name: neck_right, id: 3, direction: -1}
      - {name: jaw_servo, id: 4}
