"""A Pololu Maestro with a hobby servo on each channel, by its user's guide."""

import math
import time

from .shaft import Goal, Shaft, clip

MICROSECONDS_PER_RADIAN = 2000 / math.pi
SET_TARGET, SET_SPEED, GET_POSITION, SET_MULTIPLE, GET_ERRORS = 0x84, 0x87, 0x90, 0x9F, 0xA1
SET_ACCELERATION = 0x89
DATA_BYTES = {SET_TARGET: 3, SET_SPEED: 3, SET_ACCELERATION: 3, GET_POSITION: 1, GET_ERRORS: 0}
PROTOCOL_ERROR = 1 << 4


class Channel:
    per_radian = MICROSECONDS_PER_RADIAN

    def __init__(self) -> None:
        self.shaft = Shaft(1500 / MICROSECONDS_PER_RADIAN)
        # In microseconds; zero is off.
        self.target = self.pulse = 0.0
        self.limits = (496.0, 2512.0)
        self.speed = self.acceleration = math.inf
        self.velocity = 0.0
        self.goals: list[Goal] = []
        self.reads = 0

    @property
    def position(self) -> float:
        return self.shaft.angle * MICROSECONDS_PER_RADIAN

    @property
    def powered(self) -> bool:
        return self.pulse != 0

    def move_by_hand(self, microseconds: float) -> None:
        assert not self.powered
        self.shaft.angle = self.shaft.setpoint = microseconds / MICROSECONDS_PER_RADIAN

    def set_target(self, target: float) -> None:
        if target:
            self.goals.append(Goal(time.monotonic(), target, self.position))
        self.target = target and min(max(target, self.limits[0]), self.limits[1])
        # With no pulse to start from, the speed limit does nothing.
        if not (self.pulse and target):
            self.pulse = self.target

    def advance(self, seconds: float) -> None:
        steps = math.ceil(seconds / 0.01)
        for _ in range(steps):
            if gap := self.target - self.pulse:
                braking = math.sqrt(2 * self.acceleration * abs(gap))
                wanted = clip(gap * steps / seconds, min(self.speed, braking))
                self.velocity += clip(wanted - self.velocity, self.acceleration * seconds / steps)
                move = self.velocity * seconds / steps
                self.pulse = self.target if move / gap > 1 - 1e-9 else self.pulse + move
            else:
                self.velocity = 0.0
            self.shaft.goal = self.pulse / MICROSECONDS_PER_RADIAN or None
            self.shaft.advance(seconds / steps)


class Maestro:
    def __init__(self, channels: int = 6, device: int = 12) -> None:
        self.channels = [Channel() for _ in range(channels)]
        self.device = device
        # Between pulses, in seconds.
        self.period = 0.02
        self.errors = self.error_count = 0
        self.commands: set[int] = set()
        self.cut_off = False
        self.inbox = b""

    @property
    def speed_unit(self) -> float:
        """In microseconds a second. On the Micro it does not depend on the period."""
        period = self.period if len(self.channels) > 6 else 0.02
        return 0.25 / (period if period < 0.02 else period / 2)

    def reboot(self) -> None:
        for channel in self.channels:
            channel.set_target(0)
            channel.speed = math.inf

    def advance(self, seconds: float) -> None:
        for channel in self.channels:
            if channel.powered or channel.shaft.velocity:
                channel.advance(seconds)

    def hear(self, data: bytes, baud: int) -> list[bytes]:
        self.inbox += data
        answers = []
        while taken := self._next_command():
            answers.append(self._obey(*taken))
        return [] if self.cut_off else list(filter(None, answers))

    def _next_command(self) -> tuple[int, bytes] | None:
        start = 3 if self.inbox[:1] == b"\xaa" else 1
        if len(self.inbox) < start:
            return None
        command, rest = self.inbox[start - 1] | (0x80 if start == 3 else 0), self.inbox[start:]
        size = 2 + 2 * sum(rest[:1]) if command == SET_MULTIPLE else DATA_BYTES.get(command, 0)
        if len(rest) < size:
            return None
        is_ours = start == 1 or self.inbox[1] == self.device
        self.inbox = rest[size:]
        return (command, rest[:size]) if is_ours else self._next_command()

    def _obey(self, command: int, data: bytes) -> bytes:
        self.commands.add(command)
        if command == GET_ERRORS:
            errors, self.errors = self.errors, 0
            return errors.to_bytes(2, "little")
        is_multiple = command == SET_MULTIPLE and len(self.channels) > 6
        count, data = (data[0], data[1:]) if is_multiple else (1, data)
        is_known = (is_multiple or command in DATA_BYTES) and max(data) < 0x80
        if not is_known or data[0] + count > len(self.channels):
            # Any error sends every channel home, which by default is off.
            self.errors, self.error_count = self.errors | PROTOCOL_ERROR, self.error_count + 1
            for channel in self.channels:
                channel.set_target(0)
            return b""
        channels = self.channels[data[0] :]
        if command == GET_POSITION:
            channels[0].reads += 1
            return round(4 * channels[0].pulse).to_bytes(2, "little")
        for channel, low, high in zip(channels, data[1::2], data[2::2], strict=False):
            if command == SET_SPEED:
                channel.speed = (low + 128 * high) * self.speed_unit or math.inf
            elif command == SET_ACCELERATION:
                channel.acceleration = (low + 128 * high) * 312.5 or math.inf
            else:
                channel.set_target((low + 128 * high) / 4)
        return b""
