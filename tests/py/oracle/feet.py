"""One foot's motion against the true surface, split into stances and swings by geometry alone."""

from dataclasses import dataclass

import numpy as np

from .geometry import Array, Mask, moved, spans
from .soles import COLUMNS, ROWS, Sole
from .surfaces import Surface

# A foot near the ground is standing on it, not passing over it, if some point of it stays slower
# than REST_SPEED (m/s) for REST_TIME (s).
REST_SPEED = 0.05
REST_TIME = 0.02
# A point of a standing foot has left the ground once it is this far above where it rested.
LIFTED = 0.001
# A part of a sole this many tolerances above the ground hangs over an edge; it is not just tilted.
OVERHANG = 3
# Rows and columns of points that give a share of a sole to about 1%.
FINE_GRID = (81, 41)


@dataclass(frozen=True)
class Stance:
    ticks: slice
    flat: int
    """The middle of the ticks on which most of the sole is down."""


class Foot:
    def __init__(
        self, sole: Sole, sole_to_odom: Array, time: Array, surface: Surface, rolls: bool
    ) -> None:
        """`rolls`: the leg has too few joints to keep the sole flat from side to side."""
        self.sole, self.sole_to_odom, self.time = sole, sole_to_odom, time
        self.surface, self.rolls = surface, rolls
        self.points = moved(sole_to_odom, sole.grid())
        # A foot is still for most of a walk; a nanometre changes no verdict.
        changes = np.diff(sole_to_odom.round(9), axis=0, prepend=np.nan)
        self.moves = np.count_nonzero(changes, axis=(1, 2)) > 0
        self.clearance = surface.clearance(self.points[self.moves])[np.cumsum(self.moves) - 1]
        self.lowest = self.clearance.min(axis=1)
        self.near = self.clearance <= surface.tolerance
        self.stances = [
            self._stance(ticks)
            for ticks in spans(self.lowest <= surface.tolerance)
            if self._rests(ticks)
        ]
        self.standing = np.zeros(len(time), bool)
        for stance in self.stances:
            self.standing[stance.ticks] = True

    @property
    def centre(self) -> Array:
        return self.sole_to_odom[:, :3, 3]

    def support(self, tick: int) -> float:
        """The share of the sole's area on the ground; of its length, where it rests on an edge."""
        down = np.abs(self._bearing(tick)) <= self.surface.tolerance
        for _ in range(down.ndim):
            down = np.trapezoid(down.astype(float), axis=0) / (len(down) - 1)
        return float(down)

    def height(self, tick: int) -> float:
        """How far the sole is from the surface that it stands on, at its worst."""
        distance = np.abs(self._bearing(tick))
        return float(distance[distance <= OVERHANG * self.surface.tolerance].max(initial=0.0))

    def slip(self, stance: Stance, lifted: float = LIFTED) -> float:
        """The longest horizontal path of a sole point while it touches.

        Pivoting on the heel or toe edge moves no touching point. On a slope a point may come and go
        along the normal as well as vertically, so each move counts for the lesser of its horizontal
        part and its part along the sole.
        """
        normal = self.sole_to_odom[stance.flat, :3, 2]
        first, stop = stance.ticks.start, stance.ticks.stop
        stirring = np.r_[first, first + 1 + np.flatnonzero(self.moves[first + 1 : stop])]
        points = self.points[stirring]
        rise = (points - self.points[stance.flat]) @ normal
        touching: Mask = self.near[stirring] & (rise <= lifted)
        if self.rolls:
            centre_line = slice(COLUMNS // 2, None, COLUMNS)
            row_near = self.near[stirring].reshape(-1, ROWS, COLUMNS).any(axis=2)
            # The centre line sinks and rises as the foot rolls, while its edge stays down or lifts.
            edge = self.clearance[[stance.flat, *stirring]].reshape(-1, ROWS, COLUMNS).min(axis=2)
            row_near &= edge[1:] - edge[0] <= lifted
            points, touching = points[:, centre_line], row_near & (rise[:, centre_line] <= lifted)

        # A point that lifts and comes down elsewhere within one stance has travelled too.
        ticks = np.arange(len(points))[:, None]
        last_touch = np.maximum.accumulate(np.where(touching, ticks, touching.argmax(axis=0)))
        moves = np.diff(np.take_along_axis(points, last_touch[..., None], axis=0), axis=0)
        horizontal = moves[..., 0] ** 2 + moves[..., 1] ** 2
        along_sole = np.einsum("...i,...i", moves, moves) - (moves @ normal) ** 2
        return float(np.sqrt(np.clip(along_sole, 0, horizontal)).sum(axis=0).max())

    def _bearing(self, tick: int) -> Array:
        points = moved(self.sole_to_odom[tick], self.sole.grid(*FINE_GRID))
        clearance = self.surface.clearance(points).reshape(FINE_GRID)
        return clearance.min(axis=1) if self.rolls else clearance

    def _rests(self, ticks: slice) -> bool:
        periods, moves = np.diff(self.time[ticks]), np.diff(self.points[ticks], axis=0)
        slow = np.einsum("...i,...i", moves, moves) < (REST_SPEED * periods[:, None]) ** 2
        return bool(periods[(slow & self.near[ticks][1:]).any(axis=1)].sum() >= REST_TIME - 1e-9)

    def _stance(self, ticks: slice) -> Stance:
        down = self.near[ticks].sum(axis=1)
        # Only the stiller half counts, so that a foot settling or skimming is not taken for flat.
        candidates = np.flatnonzero(down >= down.max() - COLUMNS)
        if not self.surface.exact:
            # A scan's wide tolerance takes in a heel that is still on its way down.
            heights = self.centre[ticks][candidates, 2]
            candidates = candidates[heights <= heights.min() + LIFTED]
        motion = np.abs(np.gradient(self.sole_to_odom[ticks], axis=0)).sum(axis=(1, 2))[candidates]
        still = candidates[motion <= np.median(motion) + 1e-9]
        return Stance(ticks, ticks.start + int(still[len(still) // 2]))
