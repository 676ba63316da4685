"""The gains with which makers deploy their robots."""

# unitree_rl_gym's deploy/deploy_real/configs/g1.yaml, with more damping in the waist, which rings
# at 3. A joint has the stiffness and damping of the first word that is in its name.
G1_GAINS = {
    "hip": (100, 2),
    "knee": (150, 4),
    "ankle": (40, 2),
    "waist": (300, 15),
    "shoulder_yaw": (50, 2),
    "shoulder": (100, 2),
    "elbow": (50, 2),
    "wrist": (20, 1),
}
