"""Time guard, try it on IMDB, and audit it with each of its parts left out in turn.

It needs `guard` and `swift-imdb` from robustness.py. Finished audits are not done again.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import unfool
from unfool.cli.demo import MODEL
from unfool.data.rows import Row, read_rows
from unfool.defenses.folder import as_served, load_parts
from unfool.defenses.guard import PARTS, guard
from unfool.evaluation.predictions import clean_accuracy, predictions, shares_right
from unfool.evaluation.run_folder import RunFolder
from unfool.models.engine.samples import SAMPLE_TEXTS
from unfool.reports.wording import percent


def print_times(folder, rows):
    texts, plain = [row.input for row in rows], unfool.load(MODEL)
    runs = {
        "undefended": (plain, lambda model: model(texts)),
        "undefended, in guard's precision": (as_served(plain), lambda model: model(texts)),
        "guard": (unfool.load(folder), lambda model: model(texts)),
        "guard, with flags": (unfool.load(folder), lambda model: list(predictions(model, rows))),
    }
    for name, (model, run) in runs.items():
        model(SAMPLE_TEXTS)
        start = time.perf_counter()
        run(model)
        print(f"{name}: {1000 * (time.perf_counter() - start) / len(rows):.2f} ms a text", flush=True)


def print_transfer(folder, run):
    """The texts that another audit found, as they are. An attacker who adapts to guard would do better."""
    records, model = list(RunFolder(run).records()), unfool.load(folder)
    for name, field in [("clean", "original"), ("under its attack", "adversarial")]:
        rows = [Row(one["id"], one[field] or one["original"], one["label"]) for one in records]
        print(f"guard on {run.name}, {name}: {percent(clean_accuracy(model, rows), 'accuracy')}", flush=True)


def without(parts, part):
    classifier = as_served(unfool.load(MODEL)) if part == "training" else parts.classifier
    return guard(replace(parts, classifier=classifier, guarding=replace(parts.guarding, without=[part])))


def print_repairs(parts, data):
    """Spelling and restoring each against the attack that it is for, with no vote or rounding in the way."""
    for part, attack in [("spelling", "deepwordbug"), ("restoring", "textfooler")]:
        for left_out in ("nothing", part):
            summary = unfool.audit(without(parts, left_out).defense.inner, data, attack=attack, limit=100).summary
            print(f"inner, without {left_out}, under {attack}: {percent(summary, 'accuracy_under_attack')}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder that holds data/")
    parser.add_argument("--out", type=Path, default=Path("runs/robustness"))
    parser.add_argument("--only", nargs="+", default=["time", "imdb", "repairs", "nothing", *PARTS])
    parser.add_argument("--rows", type=int, default=30)
    parser.add_argument("--budget", type=int, default=60)
    args = parser.parse_args()
    data = args.shared / "data" / "sst2" / "validation.jsonl.gz"
    parts, rows = load_parts(args.out / "guard"), read_rows(data)
    others = {
        "time": lambda: print_times(args.out / "guard", read_rows(data.with_name("test.jsonl.gz"))[:1000]),
        "imdb": lambda: print_transfer(args.out / "guard", args.out / "swift-imdb"),
        "repairs": lambda: print_repairs(parts, data),
    }
    for part in args.only:
        if part in others:
            others[part]()
            continue
        model, options = without(parts, part), {"limit": args.rows, "budget": args.budget}
        summary = unfool.audit(model, data, args.out / f"guard-without-{part}", "swift", **options).summary
        clean = shares_right(model, rows).mean()
        print(f"without {part}: clean {clean:.1%}, under swift {percent(summary, 'accuracy_under_attack')}", flush=True)


if __name__ == "__main__":
    main()
