"""The asv plugin, loaded by `"plugins": [".asvgate.plugin"]`.

It names the machine from its hardware, and adds the `thin` environment type, which brings the
pin and the lock. In a folder under releases/ it generates the history that asv then reads.
"""

from pathlib import Path

from asvgate.asv_api.machine import register
from asvgate.asv_api.thin_environment import Thin, asv_errors
from asvgate.machine.identity import Hardware
from asvgate.releases.timeline import ensure_timeline

__all__ = ["Thin", "setup"]


def setup() -> None:
    register(Hardware.detect().record)
    with asv_errors():
        ensure_timeline(Path.cwd())
