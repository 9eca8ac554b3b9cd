"""Replays recorded pairs through the gate's judge, and counts its mistakes.

A line of the data is a case's name and its pairs, as `gate_record.py` writes them. A run draws
pairs without replacement for as long as the judge wants more.
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from asvgate.judge.weighing import weigh
from asvgate.measure.sampler import BRIEF_GPU_TURNS
from asvgate.model.samples import Measurement, Priority, Round
from asvgate.model.settings import Criterion
from asvgate.model.verdicts import Decision, Verdict

DATA = Path(__file__).parents[1] / "tests" / "data" / "h100-harmless-pairs.jsonl"
CRITERION = Criterion(threshold=0.03)

Pair = tuple[Measurement, Measurement]


@dataclass(frozen=True)
class Tally:
    failed_runs: int
    verdicts: Counter[Verdict]
    pairs: float

    def share(self, verdict: Verdict) -> float:
        return self.verdicts[verdict] / self.verdicts.total()


def read(path: Path) -> list[list[Pair]]:
    cases = [json.loads(line)[1] for line in path.read_text().splitlines()]
    return [[(_measurement(a), _measurement(b)) for _, _, a, b in rounds] for rounds in cases]


def replay(
    cases: list[list[Pair]],
    runs: int,
    slowdown: float = 0,
    edited: bool = True,
    lowest: Priority = Priority.MARGINAL,
) -> Tally:
    """With `edited`, a run has the edits all on one side; otherwise a coin places each pair's.

    There is no time for pairs that are less urgent than `lowest`.
    """
    generator, count = random.Random(0), min(map(len, cases))
    turned = [
        [((a, _scaled(b, slowdown)), (b, _scaled(a, slowdown))) for a, b in case] for case in cases
    ]
    verdicts: Counter[Verdict] = Counter()
    failed = pairs = 0
    for run in range(runs):
        order = generator.sample(range(count), count)
        drawn = [(at, run % 2 if edited else generator.randrange(2)) for at in order]
        chosen = ([case[at][way] for at, way in drawn] for case in turned)
        found = [_settle(each, len(cases), lowest) for each in chosen]
        verdicts.update(decision.verdict for decision, _ in found)
        failed += any(decision.verdict is Verdict.SLOWER for decision, _ in found)
        pairs += sum(used for _, used in found)
    return Tally(failed, verdicts, pairs / verdicts.total())


def _measurement(values: list[int]) -> Measurement:
    return Measurement(tuple(values[1:]), 1, values[0])


def _scaled(found: Measurement, slowdown: float) -> Measurement:
    samples = tuple(each * (1 + slowdown) for each in found.samples)
    return Measurement(samples, 1, (found.mean or 0) * (1 + slowdown))


def _settle(pairs: Sequence[Pair], family: int, lowest: Priority) -> tuple[Decision, int]:
    rounds: list[Round] = []
    while True:
        found = weigh(rounds, (0, 1), CRITERION, family)
        if (need := found.need) is None or need.priority > lowest or len(rounds) == len(pairs):
            return found.decision, len(rounds)
        for origin, sides in zip(need.origins, pairs[len(rounds) :], strict=False):
            brief = (
                replace(each, samples=each.samples[:BRIEF_GPU_TURNS], mean=None) for each in sides
            )
            taken = sides if need.is_full else tuple(brief)
            rounds.append(Round(taken, origin, origin, need.isolation, need.is_full))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=DATA)
    parser.add_argument("--runs", type=int, default=2000)
    given = parser.parse_args()
    recorded = read(given.data)
    for title, is_edited in (("harmless edits", True), ("sides tossed", False)):
        tally = replay(recorded, given.runs, edited=is_edited)
        print(
            f"{title}: {tally.failed_runs} of {given.runs} suite runs failed; "
            f"{tally.share(Verdict.UNDECIDED):.2%} undecided; {tally.pairs:.1f} pairs a case"
        )
    for title, lowest in (("", Priority.MARGINAL), (", no marginal pairs", Priority.OPTIONAL)):
        for size in (0.02, 0.03, 0.05):
            tally = replay(recorded, given.runs // 10, size, lowest=lowest)
            print(
                f"{size:.0%} slower{title}: {tally.share(Verdict.SLOWER):.1%} caught, "
                f"{tally.share(Verdict.UNDECIDED):.1%} undecided; {tally.pairs:.1f} pairs a case"
            )
