"""Matches the names of hardware models, and recognises slices of a GPU."""

import re

# Cards that NVML names by a board's code or a virtual GPU's profile, and what they are sold as.
_SOLD_AS = {
    "PG509 210": "NVIDIA A100 SXM4 80GB",
    "A100 40C": "NVIDIA A100 PCIE 40GB",
    "A100X 40C": "NVIDIA A100 SXM4 40GB",
    "A100D 80C": "NVIDIA A100 80GB PCIe",
    "A100DX 80C": "NVIDIA A100 SXM4 80GB",
    "H100XM 80C": "NVIDIA H100 80GB HBM3",
    "H100L 94C": "NVIDIA H100 NVL",
}
# A virtual GPU's profile is BOARD-GIGABYTES, or BOARD-SLICES-GIGABYTES over MIG, and a series.
_PROFILE = re.compile(r"\b([AH]100[A-Z]*) (\d )?(\d+)C(ME)?\b", re.IGNORECASE)
_GIGABYTES = {"A100": 40, "A100X": 40, "H100L": 94, "H100XL": 94}
_USUAL_GIGABYTES = 80


def names_model(wanted: str, name: str) -> bool:
    """Say whether `name` holds `wanted` as whole words: A100 matches A100-PCIE, but not A1000.

    A slice of a card matches only if `wanted` names a slice too.
    """
    if is_slice(name) and not is_slice(wanted):
        return False
    names = [name, *(card for code, card in _SOLD_AS.items() if _holds(name, code))]
    return any(_holds(each, wanted) for each in names)


def is_slice(name: str) -> bool:
    """Say whether this names a MIG instance, or a virtual GPU that shares its card."""
    if profile := _PROFILE.search(_words(name)):
        whole = _GIGABYTES.get(profile[1].upper(), _USUAL_GIGABYTES)
        return bool(profile[2]) or int(profile[3]) < whole
    return _holds(name, "MIG")


def _holds(name: str, wanted: str) -> bool:
    return bool(_words(wanted)) and f" {_words(wanted)} ".lower() in f" {_words(name)} ".lower()


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text))
