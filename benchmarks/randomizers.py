"""Measure the four randomizers and the spell check on SST-2 test sentences, and the speed of `augment`."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from random import Random

import numpy as np

import unfool
from unfool.cli.demo import MODEL
from unfool.data.rows import read_rows, sample
from unfool.defenses.randomizers import Randomizer
from unfool.edits.typos import random_typos
from unfool.text.spans import Text
from unfool.text.spelling import general_speller

ROWS = {"synonyms": None, "adverbs": None, "masked-lm": 600, "back-translation": 200}
AUGMENTED_ROWS = 100_000


def spelling(rows):
    """One random typo in one random word of each sentence."""
    speller, rng, restored = general_speller(), Random(0), []
    texts = [Text.of(row.input) for row in rows]
    for text in texts:
        if words := [word for word in text.words if len(word.text) > 3 and word.text.isalpha()]:
            word = rng.choice(words)
            repaired = speller.repaired(text.replace(word, rng.choice(random_typos(text, word, rng))).input)
            at = text.words.index(word)
            restored.append([one.text for one in repaired.words[at : at + 1]] == [word.text])
    changed = sum(len(speller.repair(text).edits) for text in texts) / sum(len(text.words) for text in texts)
    print(
        f"spell check: restores {np.mean(restored):.1%} of {len(restored)} typos, changes {changed:.2%} of clean words"
    )


def randomizer(method, rows):
    rows, victim, randomize = (
        sample(rows, ROWS[method], seed=0),
        unfool.load(MODEL),
        Randomizer(method, general_speller()),
    )
    texts, labels, start = [row.input for row in rows], [row.label for row in rows], time.perf_counter()
    copies = randomize(texts, Random(0))
    speed, changed = len(rows) / (time.perf_counter() - start), np.mean(np.array(texts) != np.array(copies))
    before, after = (np.mean(victim(some).argmax(1) == labels) for some in (texts, copies))
    print(f"{method}: {len(rows)} rows, {changed:.1%} changed, accuracy {before:.1%} to {after:.1%}, {speed:.1f}/s")
    for text, copy in islice(zip(texts, copies, strict=True), 50):
        print(text, copy, sep="\n  ", file=sys.stderr)


def augment_speed(data):
    """The whole command, start-up included."""
    sentences = [
        row.input for name in ("sst2/train_sentences", "mr/train") for row in read_rows(data / f"{name}.jsonl.gz")
    ]
    with tempfile.TemporaryDirectory() as folder:
        rows = Path(folder, "rows.jsonl")
        rows.write_text("".join(json.dumps({"text": text}) + "\n" for text in islice(cycle(sentences), AUGMENTED_ROWS)))
        for method in ("synonyms", "adverbs"):
            start, command = time.perf_counter(), Path(sys.executable).with_name("unfool")
            subprocess.run([command, "augment", rows, "--method", method, "--out", Path(folder, "out")], check=True)
            print(f"augment, {method}: {AUGMENTED_ROWS / (time.perf_counter() - start):,.0f} sentences a second")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder that holds data/")
    parser.add_argument("--only", nargs="+", default=["spelling", *ROWS, "speed"])
    args = parser.parse_args()
    test = read_rows(args.shared / "data/sst2/test.jsonl.gz")
    for name in args.only:
        if name == "speed":
            augment_speed(args.shared / "data")
        elif name == "spelling":
            spelling(test)
        else:
            randomizer(name, test)
