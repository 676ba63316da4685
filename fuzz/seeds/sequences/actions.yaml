sequences:
  show:
    loops: 2
    elements:
      - {at: 0, look: [1, 0.5, 0.2], frame: head, blink: true, play: nod}
      - {at: 0.1, until: 0.9, aim_path: [[1, 0, 1], [1, 1, 1]], faces: [[2, 0, 1]], easing: sine}
      - {at: 0.3, impact: [1, 0, 1], strength: 9, hits: {front_border: 0.5}, stop: nod}
      - {at: 0.5, left_hand: [0.3, 0.2, 1, 0, 0.3, 0], set_speed: {speed: 2}, look_weight: 0.5}
