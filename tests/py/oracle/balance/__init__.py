"""A robot with real motors and sensors in MuJoCo, and seeded trials of limber's balance on it."""
