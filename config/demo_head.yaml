# What `limber demo --head` plays. Copy it to start a scenario of your own; see docs/replay.md.
version: 1
robot: talking_head.urdf

events:
  - {at: 0, idle: true}

  # Someone comes, and then two more. The head greets each, and shares its gaze.
  - {at: 1.5, until: 14, faces: [[1.2, 0.6, 0.5]]}
  - {at: 4, until: 14, faces: [[1, -0.8, 0.4]]}
  - {at: 7, until: 14, faces: [[1.6, 0, 0.1]]}

  # A synthetic voice: CMU Flite's `slt`.
  - {at: 2.2, say: hello.ogg}

  # One of them speaks up, out of turn.
  - {at: 10, until: 12, voice_source: [1, -0.8, 0.4]}

  # They leave, and it yawns.
  - at: 18.5
    play: yawn
    clips:
      yawn:
        keys:
          - {time: 0.8, joints: {jaw: 0.28, neck_pitch: -0.2, left_eyelid: 1.5, right_eyelid: 1.5}}
          - {time: 2, joints: {jaw: 0, neck_pitch: 0, left_eyelid: 0, right_eyelid: 0}}
  - {at: 21, idle: false}
