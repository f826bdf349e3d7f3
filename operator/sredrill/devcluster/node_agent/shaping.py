"""Decides when a packet may leave, as the kernel's netem and tbf would. Many kernels lack netem."""

from ipaddress import IPv4Address, IPv4Network
from random import Random

from sredrill.scenarios.chaos_specs import Traffic, bytes_per_second, seconds


class Shaper:
    def __init__(self, traffic: Traffic, peers: list[IPv4Network], random: Random | None = None) -> None:
        delay, bandwidth = traffic.delay, traffic.bandwidth
        if traffic.duplicate or traffic.corrupt or traffic.rate or (delay and delay.reorder):
            raise ValueError("this cluster can delay, lose and throttle packets, and nothing else")
        self.peers = peers
        self._traffic = traffic
        self._random = random or Random()
        self._latency = seconds(delay.latency) if delay else 0
        self._jitter = seconds(delay.jitter) if delay else 0
        self._rate = bytes_per_second(bandwidth.rate) if bandwidth else 0
        self._bucket_full_at = 0.0
        self._last = {"delay": 0.5, "loss": 0.5}

    def _draw(self, purpose: str, correlation: str) -> float:
        """From 0 to 1, leaning towards the last draw."""
        lean = float(correlation) / 100
        self._last[purpose] = lean * self._last[purpose] + (1 - lean) * self._random.random()
        return self._last[purpose]

    def release(self, destination: IPv4Address, size: int, at: float) -> float | None:
        """When a packet that arrives `at` goes on; None if it is dropped."""
        if not any(destination in peer for peer in self.peers):
            return at
        if (loss := self._traffic.loss) and self._draw("loss", loss.correlation) * 100 < float(loss.loss):
            return None
        if delay := self._traffic.delay:
            at += max(0, self._latency + self._jitter * (2 * self._draw("delay", delay.correlation) - 1))
        if bandwidth := self._traffic.bandwidth:
            owed = max(self._bucket_full_at - at, 0) * self._rate + size
            queued = owed - bandwidth.buffer
            if size > bandwidth.buffer or queued > bandwidth.limit:
                return None
            self._bucket_full_at = at + owed / self._rate
            at += max(queued, 0) / self._rate
        return at
