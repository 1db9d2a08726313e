"""Building a detector of one's own (Wang et al., sections IV-A, V-C and VIII)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from unfool.attacks.constraints import max_anomaly
from unfool.attacks.recipes import RECIPES
from unfool.data.detection import Sample, has_both_kinds
from unfool.data.rows import Row, sample
from unfool.defenses.detector import Detector, Tuning
from unfool.defenses.detector_folder import find_detector, starting_detector
from unfool.edits.tampering import usual_mix
from unfool.errors import UnfoolError, require_choice
from unfool.evaluation.detection import detection_scores
from unfool.evaluation.settings import Settings
from unfool.hardening.examples import attack_rows
from unfool.models.victims.classifier import Classifier
from unfool.training.detector import ADAPTING, passages, randomly_edited, train_detector
from unfool.training.fit import Schedule
from unfool.training.workshop import Workshop

_SCHEDULES = {"ours": Schedule(1, 8e-5, 32, rank=48), "paper": Schedule(5, 3e-5, 16)}
_EDITS_PER_TEXT, _MOST_RANDOM_EDITS = 3, 20_000
_CURVE = (1 / 16, 1 / 8, 1 / 4, 1 / 2)


@dataclass(frozen=True)
class DetectorOptions:
    """Each field is the `unfool train detector` option of the same name. None stands for the recipe's own value."""

    recipe: str = "ours"
    attack: Sequence[str] = ("deepwordbug", "textfooler", "bertattack")
    attack_rows: int = 600
    rounds: int = 0
    random_edits: int | None = None
    epochs: int | None = None
    learning_rate: float | None = None
    batch_size: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        require_choice("recipe", self.recipe, _SCHEDULES)
        for name in self.attack:
            require_choice("attack", name, RECIPES)
        if self.attack_rows < 1 or min(self.rounds, self.random_edits or 0) < 0:
            raise UnfoolError("--attack-rows must be 1 or more, and --rounds and --random-edits 0 or more.")


class DetectorBuild:
    def __init__(self, base: str, options: DetectorOptions, workshop: Workshop | None = None) -> None:
        self._workshop = workshop
        self._options, self._start = options, starting_detector(base, options.seed)
        schedule = _SCHEDULES[options.recipe]
        if options.recipe == "paper":
            self._start = Detector(self._start.network, Tuning(reads_words=False))
        elif find_detector(base):
            schedule = ADAPTING
        given = {name: getattr(options, name) for name in ("epochs", "learning_rate", "batch_size", "seed")}
        self._schedule = replace(schedule, **{name: value for name, value in given.items() if value is not None})

    def attacked(
        self, victim: Classifier, rows: Sequence[Row], evading: Detector | None = None, turn: int = 0
    ) -> list[Sample]:
        """The rows that attacks broke, before and after."""
        options, unseen = self._options, [max_anomaly(evading, evading.tuning.threshold)] if evading else []
        settings = Settings(seed=options.seed + turn)
        examples = attack_rows(victim, rows, options.attack, options.attack_rows, settings, unseen)
        return [one for example in examples for one in example.samples]

    def trained(self, samples: Sequence[Sample], start: Detector | None = None) -> Detector:
        """Our recipe adds random edits of the clean texts; the paper's learns from the samples alone."""
        count = self._options.random_edits
        clean = passages(self._start, dict.fromkeys(one.text for one in samples if not one.attacked))
        if count is None:
            count = min(_MOST_RANDOM_EDITS, _EDITS_PER_TEXT * len(clean)) if self._options.recipe == "ours" else 0
        edited = randomly_edited(clean, count, usual_mix(), self._options.seed)
        return train_detector(start or self._start, [*samples, *edited], self._schedule, self._workshop)

    def retrained(self, detector: Detector, samples: list[Sample], victim: Classifier, rows: Sequence[Row]) -> Detector:
        """Each round attacks under the anomaly constraint, and learns from what got through."""
        for turn in range(1, self._options.rounds + 1):
            samples = samples + self.attacked(victim, rows, detector, turn)
            detector = self.trained(samples, detector)
        return detector

    def accuracy_by_size(self, samples: Sequence[Sample], held_out: Sequence[Sample]) -> Iterator[tuple[int, float]]:
        for share in _CURVE:
            if has_both_kinds(some := sample(samples, int(share * len(samples)), self._options.seed)):
                detector = self.trained(some)
                yield len(some), detection_scores(detector, held_out)[0]["accuracy"]
