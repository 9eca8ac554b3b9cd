"""Which cases take the next seats, and from which parents their workers come."""

from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from asvgate.measure.parents import Parents, Source
from asvgate.measure.plans import Crowding
from asvgate.measure.roster import Roster
from asvgate.measure.seats import Seat
from asvgate.measure.waves import Team
from asvgate.model.cases import Case
from asvgate.model.samples import Fidelity, Wish

FEWEST_ORIGINS = 4
_MOST_FORKS = 3
"""Of one parent, for one case. They share its luck, so more would say little."""

Sources = Mapping[int, Source]


class Seating:
    def __init__(
        self, parents: Parents, roster: Roster, wish: Callable[[Case], Wish | None]
    ) -> None:
        self._parents, self._wish = parents, wish
        self._plans, self._evidence, self._tasks = roster.plans, roster.evidence, roster.tasks
        self._forks: Counter[int] = Counter()
        """By origin. The least used comes next, so that hosts bring their guests new parents."""

    def first(self, queue: deque[Case], width: int, sources: Sources) -> list[Seat]:
        """A new team's first case, for up to `width` teams. If few are left, each gets several."""
        wishes = self._next(queue, width)
        most = max((wish.rounds for wish in wishes.values()), default=0)
        chosen = [case for n in range(most) for case, wish in wishes.items() if n < wish.rounds]
        # Teams that host can each take every case, and are dear, so no more start than one needs.
        are_guests = all(
            self._evidence[c].rounds and self._is_guest(c, w) for c, w in wishes.items()
        )
        seats: list[Seat] = []
        for case in chosen[: min(width, most) if are_guests else width]:
            origin = self._origin(case, wishes[case], seats, sources, width)
            seats.append(self._seat(case, wishes[case], origin, seats))
        # Cores that would idle while a few parents start can start the next ones.
        forked = {seat.origin for seat in seats if not self._is_fresh(seat.case, seat.wish)}
        if new := forked - self._parents.origins(sources.values()):
            start = max(new) + 1
            self._parents.keep_in_reserve(sources, range(start, start + width - len(new)))
        return seats

    def as_guest(self, case: Case, teams: Sequence[Team]) -> list[tuple[Team, Seat]]:
        """Seats in teams that have already run other cases."""
        wish = self._wish(case) if self._plans[case].hostable else None
        if wish is None or not self._is_guest(case, wish):
            return []
        places: list[tuple[Team, Seat]] = []
        for team in sorted(teams, key=lambda team: len(team.cases)):
            seats = [seat for _, seat in places]
            uses, most = self._uses(case, wish, seats)
            if self._fits(case, team) and uses[team.origin] < most:
                places.append((team, self._seat(case, wish, team.origin, seats)))
        return places[: wish.rounds]

    def _next(self, queue: deque[Case], width: int) -> dict[Case, Wish]:
        """A case that fails in a crowd comes on its own."""
        wishes: dict[Case, Wish] = {}
        while queue and len(wishes) < width:
            is_solitary = self._plans[queue[0]].crowding is not Crowding.ALL
            if is_solitary and wishes:
                break
            if wish := self._wish(case := queue.popleft()):
                if is_solitary:
                    return {case: replace(wish, rounds=1)}
                wishes[case] = wish
        return wishes

    def _seat(self, case: Case, wish: Wish, origin: int, others: Sequence[Seat]) -> Seat:
        plan, earlier = self._plans[case], sum(each.case == case for each in others)
        wish = replace(wish, seconds=0.0) if wish.once and earlier else wish
        # By its name too, or the same side would go first in the first round of every case.
        number = len(self._evidence[case].rounds) + earlier + plan.lapses + case.shard(2)
        return Seat(case, plan, wish, self._tasks(case), number, origin, origin)

    def _uses(self, case: Case, wish: Wish, seats: Sequence[Seat]) -> tuple[Counter[int], int]:
        """How often the case has been forked from each origin, and how often it may be."""
        evidence = self._evidence[case]
        uses = Counter(each.origin for each in evidence.rounds if evidence.is_whole(each))
        uses.update(seat.origin for seat in seats if seat.case == case)
        return uses, 1 if wish.independent or len(uses) < FEWEST_ORIGINS else _MOST_FORKS

    def _origin(
        self, case: Case, wish: Wish, seats: Sequence[Seat], sources: Sources, width: int
    ) -> int:
        uses, most = self._uses(case, wish, seats)
        live = self._parents.origins(sources.values())
        if self._is_fresh(case, wish) or not self._parents.can_fork(sources.values()):
            most, live = 1, set()
        busy = Counter(seat.origin for seat in seats)
        # Parents that start side by side cost no more than one, and hosts should all differ.
        spread = self._plans[case].hostable or len(live) < width

        def cost(origin: int) -> tuple[int, ...]:
            forks = self._forks[origin] if origin in live else 0
            return busy[origin] * spread, origin not in live, uses[origin], busy[origin], forks

        numbers = range(max([0, *uses, *live]) + width + 1)
        origin = min((each for each in numbers if uses[each] < most), key=cost)
        self._forks[origin] += 1
        return origin

    def _is_fresh(self, case: Case, wish: Wish) -> bool:
        return self._parents.takes_fresh(self._plans[case].fresh, wish.fidelity)

    def _is_guest(self, case: Case, wish: Wish) -> bool:
        """Whether it may follow other cases in a process, this time."""
        plan = self._plans[case]
        highest = Fidelity.FIRST if plan.is_tidy else Fidelity.HOSTED
        return plan.hostable and plan.crowding is Crowding.ALL and wish.fidelity <= highest

    def _fits(self, case: Case, team: Team) -> bool:
        if not team.can_host or case in team.cases:
            return False
        sides = self._tasks(case).keys()
        if self._plans[case].is_tidy:
            return team.is_tidy and sides <= team.workers.keys()
        return sides == team.workers.keys()
