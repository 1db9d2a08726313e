"""Running named attacks on rows, here or on a cluster's worker."""

from collections.abc import Iterator, Sequence
from itertools import chain

from unfool.attacks.attack import Attack
from unfool.attacks.constraints import Constraint
from unfool.cluster import Spread
from unfool.data.rows import Columns, Row
from unfool.evaluation.plan import Attacks, Plan
from unfool.evaluation.settings import Settings
from unfool.evaluation.trial import Record, Trials
from unfool.models.scheduler import DEFAULT_WINDOW
from unfool.models.victims.classifier import Classifier
from unfool.progress import track


class Attacker:
    """It learns from all `rows`, whichever of them it is then given to attack."""

    def __init__(
        self,
        attacks: Attacks,
        rows: Sequence[Row],
        settings: Settings,
        columns: Columns,
        concurrency: int,
        victim: Classifier,
        constraints: Sequence[Constraint] = (),
    ) -> None:
        self._trials, self.plan = Trials(victim, settings, concurrency), Plan(attacks, victim, rows, settings, columns)
        self._defense, self._seed, self._constraints = victim.defense, settings.seed, constraints
        self._loaded: dict[str, Attack] = {}
        self._prepared = False

    def load(self, name: str) -> Attack:
        """Only one attack's networks are held at a time."""
        if name not in self._loaded:
            self._loaded.clear()
            self._loaded[name], self._prepared = self.plan.build(name).under(self._constraints), False
        return self._loaded[name]

    def run(self, name: str, rows: Sequence[Row]) -> Iterator[Record]:
        attack = self.load(name)
        if not self._prepared:
            if self._defense:
                self._defense.reseed(self._seed)
            attack.prepare()
            self._prepared = True
        return self._trials.run(name, attack, rows)

    def job(self, job: tuple[str, Sequence[Row]]) -> list[Record]:
        return list(self.run(*job))


def run_spread(spread: Spread, workers: int, most: int, name: str, rows: Sequence[Row]) -> Iterator[Record]:
    size = max(1, min(most, len(rows) // (2 * workers)))
    return chain.from_iterable(spread((name, rows[start : start + size]) for start in range(0, len(rows), size)))


def attack_each(
    victim: Classifier, rows: Sequence[Row], name: str, settings: Settings, constraints: Sequence[Constraint] = ()
) -> list[Record]:
    """One attack's records, which are saved nowhere."""
    attacker = Attacker(name, rows, settings, Columns(), DEFAULT_WINDOW, victim, constraints)
    (name,) = attacker.plan.names
    return list(track(attacker.run(name, rows), name, len(rows)))
