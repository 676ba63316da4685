"""Real-time procedural animation for humanoid robots: look, aim, walk and react, a tick at a time.

Units are SI and radians. Points are in the world frame, `odom`: x forward, y left and z up.
"""

from ._limber import Abilities, Controller, Footstep, Frame, Hit, Motors, Status, Tracking
from .live import Live

__all__ = [
    "Abilities",
    "Controller",
    "Footstep",
    "Frame",
    "Hit",
    "Live",
    "Motors",
    "Status",
    "Tracking",
]
