"""Updates benchmarks.json for a run. Entries are never dropped, only marked as retired."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from asvgate.actions.recording.methods import is_imported, is_same_method
from asvgate.model.cases import Case, cases_of
from asvgate.project.trunk import Standing, Trunk
from asvgate.store.catalogue import RETIRED, Catalogue, write_catalogue


@dataclass
class CatalogueUpdate:
    results_dir: Path
    entries: dict[str, Mapping[str, Any]]
    waiting: dict[str, Mapping[str, Any]] = field(default_factory=dict)
    """Changed benchmarks. asv hides the values of all but the listed version, so a new version is
    listed only once it has given a value."""
    outdated: set[str] = field(default_factory=set)
    """Benchmarks of which the checkout has an older copy. They must not replace newer values."""

    @classmethod
    def of(cls, trunk: Trunk, stored: Catalogue, found: Catalogue) -> "CatalogueUpdate":
        """`found` is the checkout's suite."""
        update, standing = cls(trunk.project.results_dir, {**found, **stored}), trunk.standing()
        for name, old in stored.items():
            if (new := found.get(name)) is None:
                is_gone = standing is Standing.CURRENT and not is_imported(old)
                # One that is still written may be defined only on some machines.
                if is_gone and not trunk.defines(name):
                    update.entries[name] = {**old, RETIRED: True}
            elif not is_same_method(old, new):
                if standing is Standing.OUTDATED:
                    update.outdated.add(name)
                else:
                    update.waiting[name] = new
            elif standing is Standing.CURRENT or (
                standing is Standing.OTHER and set(cases_of([old])) <= set(cases_of([new]))
            ):
                update.entries[name] = new
        return update

    @property
    def former_units(self) -> dict[str, str]:
        units = {name: self.entries[name].get("unit") for name in self.waiting}
        return {
            n: unit for n, unit in units.items() if unit and unit != self.waiting[n].get("unit")
        }

    def is_outdated(self, case: Case) -> bool:
        return case.benchmark["name"] in self.outdated

    def write(self) -> None:
        write_catalogue(self.results_dir, self.entries)

    def admit(self, cases: Iterable[Case]) -> None:
        """List the new versions of these cases, which have now given a value."""
        if ready := self.waiting.keys() & {case.benchmark["name"] for case in cases}:
            self.entries |= {name: self.waiting.pop(name) for name in ready}
            self.write()
