"""The models and audits that the tables draw on. Each is made on first use, saved, and never made again."""

import json
import re
import sys
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from random import Random

from published import DATA, SPECIFIC_F1

import unfool
from unfool.api.training import train_classifier, train_detector
from unfool.data.detection import REWRITING_ATTACKS, has_both_kinds, read_samples
from unfool.data.formats import read_records
from unfool.data.rows import Row, read_rows
from unfool.defenses.detector_folder import GENERAL, load_detector
from unfool.defenses.folder import is_hardened
from unfool.evaluation.detection import detection_scores
from unfool.evaluation.predictions import clean_accuracy
from unfool.evaluation.run_folder import RunFolder
from unfool.storage import write_json, write_json_lines
from unfool.text.spans import as_input

OTHER_ENCODERS = {"roberta": "FacebookAI/roberta-base", "electra": "google/electra-base-discriminator"}
TEST_FILES = {"mnli": "validation_matched"}
HELD_OUT = 400
_NOT_RANDOM = ("advtrain", "disp")
_COSTLY_ATTACKS, _FEWEST_ROWS = ("alzantot", *REWRITING_ATTACKS), 8
_WIDE_ATTACKS = {"bertattack": 3, "alzantot": 2}  # they try so many texts a step that they get larger budgets


@dataclass(frozen=True)
class Scale:
    """None stands for no limit."""

    encoder: str
    learning_rate: float
    epochs: int
    learnt_rows: int  # attacked for a detector to learn from
    attacked_rows: int  # of the test set, on the undefended model
    defended_rows: int  # the first so many of those
    costly_share: float = 1.0  # of those three, for the costly attacks
    slow_rows: dict[str, int] = field(default_factory=dict)  # attacked behind each neural randomizer
    slow_replayed_rows: int | None = None  # only sent through one
    training_rows: int | None = None
    other_training_rows: int | None = None  # for Table VI's victims, which are full-sized at any scale
    hardening_rows: int | None = None
    translated_rows: int | None = None  # to harden with back-translation, by far the slowest method
    clean_rows: int | None = None
    budget: int | None = None  # a strategy, in a random defense's worst case and against a neural randomizer
    review_words: int | None = None  # the last so many of a review are kept
    own_detector: bool = False  # attacks and defenses use the one trained here, and not the one that unfool ships


SCALES = {
    "small": Scale(
        "cross-encoder/ms-marco-MiniLM-L6-v2",
        learning_rate=1e-4,
        epochs=1,
        learnt_rows=200,
        attacked_rows=60,
        defended_rows=20,
        costly_share=0.4,
        slow_rows={"masked-lm": 6, "back-translation": 3},
        slow_replayed_rows=15,
        training_rows=6000,
        other_training_rows=2000,
        hardening_rows=800,
        translated_rows=100,
        clean_rows=300,
        budget=60,
        review_words=40,
    ),
    "paper": Scale("google-bert/bert-base-uncased", 3e-5, 3, 5000, 1000, 1000, own_detector=True),
}


def letters(record):
    return re.sub(r"\W", "", record.get("text", "").lower())


def attacks_on(data, names):
    """Reviews are too long to rewrite whole."""
    return [name for name in names if data != "imdb" or name not in REWRITING_ATTACKS]


@dataclass(frozen=True)
class Lab:
    shared: Path
    out: Path
    scale: Scale

    def _made(self, name, make):
        """`make` fills the path that it is given, all at once."""
        if not (path := self.out / name).exists():
            print(f"making {name}", file=sys.stderr, flush=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            make(path)
        return path

    def _figures(self, name, compute):
        return json.loads(self._made(f"figures/{name}.json", lambda path: write_json(path, compute())).read_text())

    def _records(self, data, file):
        return read_records(self.shared / "data" / data / f"{file}.jsonl.gz", [])

    @cached_property
    def _tested_sentences(self):
        """SST-2 and MR share sentences, and one detector learns from both."""
        files = [(data, file) for data in ("sst2", "mr") for file in ("test", "validation")]
        return {letters(record) for data, file in files for record in self._records(data, file)}

    def rows(self, data, part, count=None):
        """The first `count` of a seeded order, so that a smaller sample is part of a larger one."""

        def write(path):
            file = TEST_FILES.get(data, "test") if part == "test" else "train_sentences" if data == "sst2" else "train"
            records = [one for one in self._records(data, file) if one["label"] >= 0]
            Random(0).shuffle(records)
            if part != "test":
                records = [one for one in records if letters(one) not in self._tested_sentences]
                records = records[:HELD_OUT] if part == "validation" else records[HELD_OUT:]
            for record in records[:count] if data == "imdb" and self.scale.review_words else ():
                record["text"] = " ".join(record["text"].split()[-self.scale.review_words :])
            write_json_lines(path, records[:count])

        return self._made(f"rows/{data}-{part}-{count or 'all'}.jsonl", write)

    def victim(self, data, kind="bert"):
        scale = self.scale
        options = {"epochs": scale.epochs, "learning_rate": scale.learning_rate if kind == "bert" else 3e-5}
        count = scale.training_rows if kind == "bert" else scale.other_training_rows
        rows, held_out = [self.rows(data, "train", count)], self.rows(data, "validation")
        encoder = OTHER_ENCODERS.get(kind, scale.encoder)
        return self._made(f"{data}/{kind}", lambda out: train_classifier(encoder, rows, out, held_out, **options))

    def hardened(self, data, defense, method="synonyms", epochs=1):
        def harden(out):
            count = self.scale.translated_rows if method == "back-translation" else self.scale.hardening_rows
            options = {"method": method, "epochs": epochs, "check_rows": 0, "detector": self.acting_detector()}
            held_out = self.rows(data, "validation", count // 2 if count and method == "back-translation" else None)
            unfool.harden(self.victim(data), self.rows(data, "train", count), out, defense, held_out, **options)

        return self._made(
            f"{data}/{defense}-{method}-{epochs}" if defense == "randomize" else f"{data}/{defense}", harden
        )

    def learnt_from(self, data, attack):
        return self._audit(self.victim(data), "train", self.scale.learnt_rows, attack).results_file

    def detector(self, name, sources):
        """By the paper's recipe, from attacks on training rows. `sources` are pairs of a data set and an attack."""

        def train(out):
            samples = [self.learnt_from(data, attack) for data, attack in sources]
            train_detector(self.scale.encoder, samples, out, recipe="paper", learning_rate=self.scale.learning_rate)

        return str(self._made(f"detectors/{name}", train))

    def general_detector(self):
        return self.detector("general", [(data, name) for data in DATA for name in attacks_on(data, SPECIFIC_F1)])

    def acting_detector(self):
        return self.general_detector() if self.scale.own_detector else GENERAL

    def _audit(self, model, part, count, attack, name="free", **options):
        data = model.parent.name
        if attack in _COSTLY_ATTACKS:
            count = max(min(count, _FEWEST_ROWS), round(count * self.scale.costly_share))
        run = RunFolder(self.out / "audits" / f"{data}-{model.name}-{part}-{count}-{attack}-{name}")
        if not run.summary_file.exists():
            print(f"auditing {run.path.name}", file=sys.stderr, flush=True)
            unfool.audit(model, self.rows(data, part, count), run.path, attack, **options)
        return run

    def attacked(self, data, attack, kind="bert", constrained=False):
        """An audit of an undefended model."""
        options = {"name": "constrained", "detector": self.acting_detector()} if constrained else {}
        return self._audit(self.victim(data, kind), "test", self.scale.attacked_rows, attack, **options)

    def defended(self, model, attack, way, slow=None):
        """An audit under a protocol, or under one strategy of the worst case. `slow` is a number of rows."""
        way = way if is_hardened(model) else "paper"  # with no defense, the two are the same
        options = {"protocol": way} if way in ("paper", "worst-case") else {"strategy": way}
        if self.scale.budget and (slow or (way != "paper" and model.name not in _NOT_RANDOM)):
            options["budget"] = self.scale.budget * (1 if slow else _WIDE_ATTACKS.get(attack, 1))
        return self._audit(model, "test", slow or self.scale.defended_rows, attack, way, **options)

    def clean(self, model, slow=False):
        data = model.parent.name
        rows = self.rows(data, "test", self.scale.attacked_rows if slow else self.scale.clean_rows)
        return self._figures(f"{data}-{model.name}-clean", lambda: clean_accuracy(unfool.load(model), read_rows(rows)))

    def replayed(self, model, run, slow=False):
        """Accuracy on the texts that an audit of the undefended model ended with."""

        def score():
            ends = ((one, as_input(one["adversarial"] or one["original"], one.get("premise"))) for one in run.records())
            rows = [Row(one["id"], item, one["label"]) for one, item in ends]
            return clean_accuracy(unfool.load(model), rows[: self.scale.slow_replayed_rows if slow else None])

        return self._figures(f"{model.name}-on-{run.path.name}", score)

    def detected(self, detector, run):
        """A detector's scores on an audit's successes and their originals; nothing if there are none."""

        def score():
            samples = read_samples(run.results_file)
            return detection_scores(load_detector(detector), samples)[0] if has_both_kinds(samples) else {}

        return self._figures(f"{Path(detector).parent.name}-{Path(detector).name}-on-{run.path.name}", score)
