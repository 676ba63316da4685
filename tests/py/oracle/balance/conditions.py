"""How a trial's hardware may differ from the usual."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Conditions:
    gains: float = 1.0
    """Multiplies each stiffness; each damping goes with its square root."""
    servos: bool = False
    """The joints are ten times as stiff again, and ignore the commanded effort."""
    untold: bool = False
    """The rig file keeps the usual gains, whatever the motors have."""
    errors: float = 1.0
    """Multiplies every error of the sensors and of the masses."""
    delay: int | None = None
    """Milliseconds, in place of the seed's."""
    straight: bool = False
    """The robot starts with every joint at zero, and not in limber's stance."""
    images: int = 5
    """The camera's, in a second."""

    @property
    def stiffening(self) -> float:
        return self.gains * (10 if self.servos else 1)
