"""A machine is named from its hardware, so that runners of one kind share one series."""

import json
import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path

from asvgate.measure.machine.cpu import cpu_model
from asvgate.measure.machine.gpu import Gpu, find_gpu, mps_share
from asvgate.model.errors import CannotMeasure, UsageError
from asvgate.model.machines import is_slice, names_model
from asvgate.project.files import read_text

PIN_VARIABLE = "ASVGATE_PIN"


@dataclass(frozen=True)
class Hardware:
    cpu: str
    gpu: Gpu | None

    @classmethod
    def detect(cls) -> "Hardware":
        return cls(cpu_model(), find_gpu())

    @property
    def model(self) -> str:
        return self.gpu.model if self.gpu else self.cpu

    @property
    def name(self) -> str:
        return "-".join(re.findall(r"[A-Za-z0-9.]+", re.sub(r"\((R|TM)\)", "", self.model)))

    @property
    def record(self) -> dict[str, str]:
        """The fields of machine.json.

        asv starts a new series when any of them changes, so they hold no driver or kernel version.
        """
        return {"machine": self.name, "gpu" if self.gpu else "cpu": self.model}

    def conditions(self) -> dict[str, str]:
        """Return the facts that may affect a measurement but do not change the machine's name."""
        host = {"kernel": platform.release(), "cpu": self.cpu, "cores": str(os.cpu_count())}
        return host | (self.gpu.facts() if self.gpu else {})


def model_is_required() -> bool:
    return os.environ.get(PIN_VARIABLE, "").lower() not in ("", "0", "false", "no", "off")


def require_model(hardware: Hardware, pinned: str | None) -> None:
    """If ASVGATE_PIN is on, refuse to measure on anything but the model that `pinned` names."""
    if not model_is_required():
        return
    if pinned is None:
        raise UsageError(f'{PIN_VARIABLE} is on, but asvgate.toml has no `pinned = "MODEL"`.')
    if not names_model(pinned, hardware.model):
        found = hardware.model if hardware.gpu else f"no GPU ({hardware.cpu})"
        found += ", which is a slice of a card" * is_slice(hardware.model)
        raise CannotMeasure(
            f"Measuring is pinned to {pinned}, and this machine has {found}. "
            f"Unset {PIN_VARIABLE} to record under the name {hardware.name} instead."
        )
    if hardware.gpu and (share := mps_share()) not in (None, "100%"):
        raise CannotMeasure(
            f"Measuring is pinned to {pinned}, and CUDA's multi-process service grants {share} "
            "of this GPU to each process. Unset CUDA_MPS_ACTIVE_THREAD_PERCENTAGE."
        )


def machine_record(hardware: Hardware, results_dir: Path, name: str | None) -> dict[str, str]:
    """The fields to file results under: those of the existing series if `name` has one."""
    name = name or hardware.name
    if name in (".", "..") or re.search(r"[/\\\0]", name):
        raise UsageError(f"--machine {name!r} cannot be the name of a folder.")
    path = results_dir / name / "machine.json"
    if not path.exists():
        return hardware.record | {"machine": name}
    try:
        record = {k: v for k, v in json.loads(read_text(path, 1 << 20)).items() if k != "version"}
    except (ValueError, AttributeError) as error:
        raise CannotMeasure(f"Cannot read {path}: {error}") from None
    if record.get("gpu", hardware.model) != hardware.model:
        raise CannotMeasure(
            f"{path.parent} holds results from {record['gpu']}, and this machine has "
            f"{hardware.model}. Leave --machine out to record under {hardware.name}."
        )
    return record | {"machine": name}
