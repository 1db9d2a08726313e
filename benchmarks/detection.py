"""Measure a detector. Run robustness.py first: its audits supply our own attacks on SST-2 test rows."""

import argparse
import json
import re
import time
from pathlib import Path
from random import Random
from statistics import fmean

import numpy as np

import unfool
from unfool.api.detection import open_detector
from unfool.cli.demo import MODEL
from unfool.data.detection import Sample, read_samples
from unfool.data.rows import read_rows, sample
from unfool.defenses.detector import calibrated_threshold
from unfool.defenses.detector_folder import load_detector
from unfool.edits.obfuscations import typed_disguises
from unfool.evaluation.detection import detection_scores
from unfool.text.spans import Text, editable_field

OWN = ["deepwordbug", "textfooler", "bertattack", "scpn", "textbugger", "alzantot", "gan"]
OWN += ["pwws", "bae", "charmer", "swift", "labelonly", "unicode", "padding"]
CLEAN = ["sst2/test", "mr/test", "snli/test", "mnli/validation_matched", "sms_spam/test", "offensive/test"]
CLEAN += ["ag_news/test", "imdb/test"]
FAMILIES = {"character": "deepwordbug|char-|textbugger", "paraphrase": "scpn|paraphrase", "synonym": ""}


def show(name, figures):
    names = ("f1", "precision", "recall", "auroc", "recall_at_1_percent", "recall_at_5_percent")
    print(
        f"| {name} | {figures['attacked']} |",
        " | ".join(f"{100 * (figures[n] or 0):.1f}" for n in names),
        "|",
        flush=True,
    )


def texts_of(args, name, limit):
    rows = read_rows(args.shared / "data" / f"{name}.jsonl.gz")
    return sample(list(dict.fromkeys(editable_field(row.input) for row in rows)), limit, seed=0)


def own(args, detector):
    for name in OWN:
        if (results := args.audits / name / "results.jsonl").exists():
            samples = read_samples(results)
            show(name, detection_scores(detector, samples)[0])
    rng, samples = Random(0), []
    for text in map(Text.of, texts_of(args, "offensive/test", 300)):
        for word in rng.sample(long := [w for w in text.words if len(w.text) > 3], min(1, len(long))):
            new = rng.choice([new for new in typed_disguises(text, word, rng) if new != word.text])
            samples += [Sample(text.original, False), Sample(text.replace(word, new).string, True)]
    show("one typed disguise in a tweet", detection_scores(detector, samples)[0])


def with_victim(args, detector):
    """The same attacks, with thresholds for 5% false alarms on validation rows."""
    clean = args.shared / "data/sst2/validation.jsonl.gz"
    for victim in (None, MODEL):
        calibrated = open_detector(detector, clean, victim=victim)
        for name in OWN[:7]:
            samples = read_samples(args.audits / name / "results.jsonl")
            show(f"{name}, calibrated{', with the victim' * bool(victim)}", detection_scores(calibrated, samples)[0])


def one_form(text):
    """Published originals and their attacked forms differ in case, spacing and markup."""
    return " ".join(re.sub(r"<br\s*/?>", " ", text.lower()).split())


def published(args, detector):
    scores = {family: [] for family in FAMILIES}
    for file in sorted((args.shared / "data" / "published_attacks").glob("*.jsonl.gz")):
        pairs = [one for one in read_samples(file) if one.attacked]
        pairs = sample(pairs, args.rows // (4 if file.name.startswith("imdb") else 1), seed=0)
        samples = [Sample(one_form(text), text is one.text) for one in pairs for text in (one.original, one.text)]
        show(file.name.removesuffix(".jsonl.gz"), figures := detection_scores(detector, samples)[0])
        scores[next(name for name, pattern in FAMILIES.items() if re.search(pattern, file.name))].append(figures["f1"])
    print({family: (len(values), round(100 * fmean(values), 1)) for family, values in scores.items()})


def clean(args, detector):
    for name in CLEAN:
        texts = texts_of(args, name, 300 if name.startswith("imdb") else 1000)
        degrees = detector(texts)
        recased = detector([re.sub(r"([,.!?])", r" \1 ", text.upper()) for text in texts[:200]])
        line = f"{name}: {np.mean(degrees >= 0.5):.1%} of {len(texts)} flagged"
        print(f"{line}; of 200, {np.sum(degrees[:200] >= 0.5)} as they are and {np.sum(recased >= 0.5)} reformatted")
        if name.startswith("imdb"):
            halves = np.array_split(degrees[np.argsort(list(map(len, texts)))], 2)
            print("  shorter and longer half:", [f"{np.mean(half >= 0.5):.1%}" for half in halves], flush=True)


def calibration(args, detector):
    """The threshold comes from training or validation rows, and the rate from test rows."""
    for own_rows, others in (("sst2/validation", "sst2/test"), ("ag_news/train", "ag_news/test")):
        seen, unseen = (detector(texts_of(args, name, 2000)) for name in (own_rows, others))
        rates = {asked: f"{np.mean(unseen >= calibrated_threshold(seen, asked)):.1%}" for asked in (0.01, 0.05)}
        print(f"calibrated on {len(seen)} of {own_rows}, measured on {len(unseen)} of {others}: {rates}", flush=True)


def constrained(args, detector):
    """Success under the anomaly constraint."""
    for attack in OWN[:3]:
        data = args.shared / "data/sst2/test.jsonl.gz"
        summary = unfool.audit(MODEL, data, attack=attack, limit=100, detector=args.detector).summary
        print(attack, json.dumps(summary["attacks"][attack]["success_rate"]), flush=True)


def speed(args, detector):
    texts = texts_of(args, "sst2/train_sentences", 4000)
    unfool.detect(texts[:10], detector)
    start = time.perf_counter()
    unfool.detect(texts[10:], detector)
    print(f"{(len(texts) - 10) / (time.perf_counter() - start):.0f} sentences a second")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (own, with_victim, published, clean, calibration, constrained, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder that holds data/")
    parser.add_argument("--audits", type=Path, default=Path("runs/robustness"))
    parser.add_argument("--detector", default="general")
    parser.add_argument("--rows", type=int, default=120, help="of each published file; a quarter as many long reviews")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    loaded = load_detector(arguments.detector)
    for name in arguments.only:
        parts[name](arguments, loaded)
