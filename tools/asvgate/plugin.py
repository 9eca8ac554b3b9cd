"""The asv plugin, loaded by `"plugins": [".asvgate.plugin"]`.

It names the machine from its hardware, and adds the `thin` environment type, which brings the
pin and the lock.
"""

from asvgate.asv_api.machine import register
from asvgate.asv_api.thin_environment import Thin
from asvgate.machine.identity import Hardware

__all__ = ["Thin", "setup"]


def setup() -> None:
    register(Hardware.detect().record)
