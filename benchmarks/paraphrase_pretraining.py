"""Li et al.'s comparison: an encoder with and without the PAWS step, on their Tables 2 to 5 and Figure 4.

Finished work is not done again, and a stopped training resumes.
"""

import argparse
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from unfool import load, progress
from unfool.api.models import open_answerer
from unfool.api.training import train_classifier, train_paraphrase, train_qa
from unfool.data.formats import read_records
from unfool.data.labels import match_labels
from unfool.data.questions import read_questions
from unfool.data.rows import read_rows, sample
from unfool.evaluation.answers import answer_scores
from unfool.evaluation.predictions import shares_right
from unfool.evaluation.scoring import figures_of
from unfool.reports.losses import plot_losses
from unfool.reports.scores import difference
from unfool.reports.wording import percent

MINILM = "cross-encoder/ms-marco-MiniLM-L6-v2"


class Scale(NamedTuple):
    encoder: str
    seeds: int
    epochs: int
    rows: dict  # to train on, by task; all, for a task that is not listed
    test_rows: int | None
    learning_rate: float
    review_tokens: int


SCALES = {
    "quick": Scale(MINILM, 1, 1, {"squad": 2500, "snli": 8000, "imdb": 1200}, 400, 1e-4, 128),
    "small": Scale(MINILM, 3, 2, {"imdb": 5000}, 4000, 1e-4, 256),
    "paper": Scale("google-bert/bert-base-uncased", 3, 2, {}, None, 3e-5, 512),
}
TESTS = {
    "squad": {
        "Table 2, paraphrased questions": "squad_adversarial/dev_para",
        "Table 2, adversarial questions": "squad_adversarial/adv_para",
        "Table 3, SQuAD": "squad/dev",
        "Table 3, AddSent": "squad_adversarial/addsent",
    },
    "snli": {
        "Table 4, SNLI": "snli/test",
        "Table 4, Minervini": "nli_adversarial/minervini_esim_test",
        "Table 4, Glockner": "nli_adversarial/breaking_nli",
    },
    "imdb": {"Table 5, IMDB": "imdb/test", "Table 5, TextFooler": "published_attacks/imdb.textfooler.yoo2022"},
}


def file(args, name):
    return args.shared / "data" / f"{name}.jsonl.gz"


def paws_encoder(args, scale, seed):
    if not (out := args.out / f"paws-{seed}").exists():
        data, held_out = file(args, "paws/train"), file(args, "paws/heldout")
        options = {
            "learning_rate": scale.learning_rate,
            "recipe": "paper" if args.scale == "paper" else "ours",
            "seed": seed,
        }
        score = train_paraphrase(scale.encoder, [data], out, held_out, **options)
        (out / "score.json").write_text(json.dumps(score))
    return str(out)


def task_model(args, scale, task, encoder, out, seed):
    if not out.exists():
        rows = sample(read_records(file(args, f"{task}/train"), []), scale.rows.get(task), seed)
        options = {"epochs": scale.epochs, "learning_rate": scale.learning_rate, "seed": seed, "batch_size": 16}
        if task == "squad":
            train_qa(encoder, [rows[20:]], out, rows[:20], max_length=128 if args.scale == "paper" else None, **options)
        else:
            train_classifier(encoder, [rows[20:]], out, rows[:20], max_length=scale.review_tokens, **options)
    return out


def scores(args, scale, task, model, name):
    """Each measure's value for each test row."""
    if not (saved := model / f"{name.replace('/', '-')}.json").exists():
        if task == "squad":
            questions = sample(read_questions(file(args, name)), scale.test_rows, 0)
            found = answer_scores(open_answerer(model, 128 if args.scale == "paper" else None), questions)
        else:
            classifier = load(model)
            classifier.network.window = scale.review_tokens
            rows = sample(match_labels(read_rows(file(args, name)), classifier.labels), scale.test_rows, 0)
            found = {"accuracy": shares_right(classifier, rows)}
        saved.write_text(json.dumps({measure: values.tolist() for measure, values in found.items()}))
    return json.loads(saved.read_text())


def mean_over_seeds(runs):
    return {measure: np.mean([run[measure] for run in runs], axis=0) for measure in runs[0]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder that holds data/")
    parser.add_argument("--out", type=Path, default=Path("runs/paraphrase"))
    parser.add_argument("--scale", choices=SCALES, default="small", help="quick and small suit 2 cores, paper a GPU")
    parser.add_argument("--only", nargs="*", choices=TESTS, default=list(TESTS))
    args = parser.parse_args()
    scale, args.out = SCALES[args.scale], args.out / args.scale
    progress.shown.set(True)
    arms = {"with PAWS": [paws_encoder(args, scale, seed) for seed in range(scale.seeds)]}
    arms["without"] = [scale.encoder] * scale.seeds
    for encoder in arms["with PAWS"]:
        print("PAWS, held out:", percent(json.loads(Path(encoder, "score.json").read_text()), "accuracy"))
    for task in args.only:
        models = {
            arm: [
                task_model(args, scale, task, encoder, args.out / f"{task}-{arm.split()[0]}-{seed}", seed)
                for seed, encoder in enumerate(encoders)
            ]
            for arm, encoders in arms.items()
        }
        curves = {arm: json.loads((some[0] / "loss.json").read_text())["training"] for arm, some in models.items()}
        plot_losses(args.out / f"{task}-loss.png", curves)
        for title, name in TESTS[task].items():
            sides = [
                mean_over_seeds([scores(args, scale, task, one, name) for one in some]) for some in models.values()
            ]
            figures = figures_of(*sides)
            for measure, gap in figures["difference"].items():
                cells = percent(figures["against"], measure), percent(figures, measure), difference(gap)
                print(f"{title}, {measure}, {figures['examples']} rows: without %s, with PAWS %s, gain %s" % cells)


if __name__ == "__main__":
    main()
