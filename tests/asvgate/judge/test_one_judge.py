"""Two values get one answer, whichever verb is asked, and from the site."""

import random

from asvgate import api
from asvgate.output.site.moves import verdict_between
from tests.support.stored import MACHINE, Past

SUITE = """
import toy

def track(name, unit):
    def case():
        return toy.VALUES[name]
    case.unit, case.version, case.__name__ = unit, "1", f"track_{name}"
    globals()[case.__name__] = case

for name, unit in {units!r}.items():
    track(name, unit)
"""
UNITS = ("seconds", "ops/sec")


def draw(generator, unit, margins):
    """A rule, and two values that lie that many margins apart, where worse is positive."""
    before = 10 ** generator.uniform(-6, 6)
    threshold = generator.choice([0.02, 0.05, 0.2, 0.3])
    floor = generator.choice([0, 0, before * threshold / 2, before * threshold * 1.2])
    worse = -1 if "/" in unit else 1
    return threshold, floor, before, before + worse * margins * max(threshold * before, floor)


def test_every_verb_and_the_site_agree_at_the_edge_of_the_threshold(toy):
    generator = random.Random(0)
    answers = {1.001: "slower", 0.999: "same", -2: "faster"}
    names = {f"c{at}": each for at, each in enumerate((u, m) for u in UNITS for m in answers)}
    drawn = {name: draw(generator, *each) for name, each in names.items()}
    expected = {f"suite.track_{name}": answers[margins] for name, (_, margins) in names.items()}
    slower = {name for name, verdict in expected.items() if verdict == "slower"}

    def library(side):
        values = {name: each[side] for name, each in drawn.items()}
        return {"toy/__init__.py": f"VALUES = {values!r}"}

    past = Past(toy, 8, {0: library(2), 4: library(3)})
    toy.git("checkout", "-q", "main", "--", ".")
    units = {name: unit for name, (unit, _) in names.items()}
    toy.write("benchmarks/suite.py", SUITE.replace("{units!r}", repr(units)))
    for name, (threshold, floor, before, after) in drawn.items():
        past.store([before] * 4 + [after] * 4, f"suite.track_{name}")
        past.describe(f"suite.track_{name}", unit=units[name])
        past.settings("rule", bench=f"_{name}$", threshold=threshold, floor=floor)
    toy.enter()
    ends = past.commits[3:5]

    def verdicts(result):
        return {case.name: case.verdict for case in result.cases}

    assert verdicts(api.compare(*ends, stored=True, machine=MACHINE)) == expected
    assert {finding.name for finding in api.check().regressions} == slower
    series = past.history().series
    assert {each.case.name: verdict_between(each, 3, 4) for each in series} == expected
    assert verdicts(api.compare(*ends, explain=False, all=True)) == expected
    assert verdicts(api.continuous(*ends, explain=False, all=True)) == expected
    found = api.bisect(*ends, explain=False)
    assert verdicts(found) == expected
    assert {case.name for culprit in found.culprits for case in culprit.cases} == slower
