"""Build the general detector in src/unfool/assets/detector. Its model card describes the steps.

Each step's result is kept in --work, so a stopped run goes on where it was.
"""

import argparse
import json
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
from detector_corpus import apart_from, clean_texts, held_out_sentences, varied

import unfool
from unfool import progress
from unfool.attacks.constraints import max_anomaly
from unfool.cli.demo import MODEL
from unfool.data.detection import Sample
from unfool.data.labels import match_labels
from unfool.data.rows import read_rows
from unfool.defenses.detector import Detector
from unfool.defenses.detector_folder import (
    GENERAL_FOLDER,
    find_detector,
    load_detector,
    save_as_adapter,
    save_detector,
    untrained_network,
)
from unfool.edits.paraphrases import SHAPES, reshaped
from unfool.edits.synonyms import read_neighbours
from unfool.edits.tampering import usual_mix
from unfool.evaluation.settings import Settings
from unfool.hardening.examples import attack_rows
from unfool.models.helpers.generation import seq2seq
from unfool.models.helpers.language import masked_lm
from unfool.models.scheduler import run_pooled
from unfool.storage import write_json
from unfool.text.spans import Span
from unfool.training.detector import passages, randomly_edited, train_detector
from unfool.training.fit import Schedule

ENCODER = "distilbert/distilbert-base-uncased"
RANK, STORED_RANK = 48, 80
# Samples of each kind of text in the first training. Half of them get random edits.
SAMPLES = {
    "review sentences": 21_000,
    "reviews": 20_000,
    "wikipedia": 11_000,
    "questions": 1_500,
    "mnli": 17_000,
    "snli": 7_500,
    "messages": 7_000,
    "tweets": 10_000,
}
ATTACKED_ROWS = {"deepwordbug": 250, "textfooler": 450, "bertattack": 250}
EVADING_ROWS = {"deepwordbug": 100, "textfooler": 130, "bertattack": 60}
PARAPHRASES = 1000
FALSE_ALARMS = 0.035  # on the worst kind of validation text, at the default threshold


class Build:
    def __init__(self, data, work):
        self.data, self.work = data, work
        self.texts = cache(lambda: clean_texts(data))
        self.victim = cache(lambda: unfool.load(MODEL))

    def samples(self, name, make):
        if not (path := self.work / f"{name}.json").exists():
            write_json(path, list(make()))
        return [Sample(*fields) for fields in json.loads(path.read_bytes())]

    def detector(self, name, make):
        if not find_detector(self.work / name):
            save_detector(make(), self.work / name)
        return load_detector(self.work / name)

    def random_edits(self, share, seed):
        def make():
            reader, rng = Detector(untrained_network(ENCODER)), Random(seed)
            table = read_neighbours(self.data / "lexicons/counter_fitted_neighbours.jsonl.gz")
            mix = usual_mix(table, masked_lm(ENCODER))
            for kind, count in SAMPLES.items():
                texts, count = self.texts()[kind][0], int(share * count)
                chosen = rng.sample(texts, min(len(texts), count // (6 if kind == "reviews" else 1)))
                yield from randomly_edited(list(varied(passages(reader, chosen), rng)), count, mix, seed)

        return self.samples(f"random-{seed}", make)

    def attacks(self, counts, seed, evading=None):
        def make(name):
            rows = match_labels(read_rows(self.data / "sst2/train_sentences.jsonl.gz"), self.victim().labels)
            allowed = set(apart_from([row.input for row in rows], held_out_sentences(self.data)))
            rows = [row for row in rows if row.input in allowed]
            constraints = [max_anomaly(evading, 0.5)] if evading else []
            settings = Settings(seed=seed + len(name) + counts[name])
            for example in attack_rows(self.victim(), rows, [name], counts[name], settings, constraints):
                yield from example.samples

        return [one for name in counts for one in self.samples(f"{name}-{seed}", lambda name=name: make(name))]

    def paraphrases(self):
        rng = Random(0)

        def rewrite(text, shape):
            written = yield from reshaped(Span(0, len(text), text), seq2seq(), [shape])
            return [one for new in written for one in (Sample(text, False), Sample(new, True, text, True))]

        def make():
            texts = rng.sample(self.texts()["review sentences"][0], PARAPHRASES)
            for pair in run_pooled([rewrite(text, rng.choice(SHAPES)) for text in texts], window=PARAPHRASES):
                yield from pair

        return self.samples("paraphrases", make)

    def real_attacks(self):
        return self.attacks(ATTACKED_ROWS, 0) + self.paraphrases()

    def first(self):
        """Many cheap random edits."""

        def make():
            schedule = Schedule(1, 8e-5, rank=RANK)
            return train_detector(Detector(untrained_network(ENCODER)), self.random_edits(1, 0), schedule)

        return self.detector("first", make)

    def second(self):
        """Real attacks, among fresh random edits."""

        def make():
            samples = 2 * self.real_attacks() + self.random_edits(0.7, 1)
            return self.at_operating_point(train_detector(self.first(), samples, Schedule(1, 6e-5, rank=32, seed=1)))

        return self.detector("second", make)

    def third(self):
        """A round on the attacks that evade the second detector."""

        def make():
            evading = self.attacks(EVADING_ROWS, 1000, self.second())
            samples = 3 * evading + self.real_attacks() + self.random_edits(0.05, 2)
            return self.at_operating_point(train_detector(self.second(), samples, Schedule(1, 1e-5, rank=16, seed=2)))

        return self.detector("third", make)

    def at_operating_point(self, detector):
        """Make long reviews alarm as often as short ones, then put 0.5 where the worst kind of text allows."""
        unpenalized = Detector(detector.network, replace(detector.tuning, length_penalty=0))
        scans = {kind: unpenalized.scan(validation) for kind, (_, validation) in self.texts().items()}

        def cut(some, penalty):
            return np.quantile(
                np.clip([s.log_odds - penalty * np.log(s.windows or 1) for s in some], -99, 99), 1 - FALSE_ALARMS
            )

        by_length = sorted(scans["reviews"], key=lambda scan: scan.windows)
        long = by_length[len(by_length) // 2 :]
        others = max(cut(some, 3) for kind, some in scans.items() if kind != "reviews")
        penalty = next(p for p in np.arange(0, 9, 0.05) if max(cut(by_length, p), cut(long, p)) <= others)
        cuts = {kind: float(cut(some, penalty)) for kind, some in scans.items()}
        print(f"length penalty {penalty:.2f}; log-odds at {FALSE_ALARMS:.1%} false alarms: {cuts}")
        detector.network.model.classifier.bias.data[0] -= max(cuts.values())
        return Detector(detector.network, replace(detector.tuning, length_penalty=round(float(penalty), 2)))

    def ship(self):
        """Cutting the rank moves the scores, so the operating point is set again."""
        save_as_adapter(self.third(), self.work / "cut", ENCODER, STORED_RANK)
        save_as_adapter(self.at_operating_point(load_detector(self.work / "cut")), GENERAL_FOLDER, ENCODER, STORED_RANK)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder that holds data/")
    parser.add_argument("--work", type=Path, default=Path("runs/detector"))
    parser.add_argument("--until", choices=["real_attacks", "first", "second", "third", "ship"], default="ship")
    args = parser.parse_args()
    progress.shown.set(True)
    getattr(Build(args.shared / "data", args.work), args.until)()
