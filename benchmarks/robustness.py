"""Run the audits behind docs/results.md and print their figures. Finished work is not done again.

Each audit runs as the `unfool` command, so its peak memory is its own. Every success on the
undefended model is checked again with a plain transformers pipeline.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from unfool.cli.demo import MODEL
from unfool.data.formats import read_records
from unfool.data.rows import sample
from unfool.storage import write_json_lines

UNFOOL = Path(sys.executable).with_name("unfool")
ROWS = dict.fromkeys(
    ["deepwordbug", "pwws", "textfooler", "textbugger", "unicode", "swift", "padding", "labelonly"], 300
)
ROWS |= dict.fromkeys(["bertattack", "bae", "charmer", "alzantot", "scpn", "gan"], 100)

DEFENSES = {
    "guard": "--defense guard --check-rows 0",
    "universal": "--defense universal",
    "randomize": "--defense randomize",
    "advtrain": "--defense advtrain",
    "disp": "--defense disp",
    "safer": "--defense safer",
    "untrained": "--defense randomize --epochs 0",
}

# name: (encoder, data), for `unfool train classifier`. NAME-guard is that model behind guard,
# hardened on 2,000 of its rows.
TRAINED = {
    "spam": ("distilbert/distilbert-base-uncased", "sms_spam"),
    "nli": ("cross-encoder/ms-marco-MiniLM-L6-v2", "snli"),
}
WORST_CASES = {
    "deepwordbug": "--attack deepwordbug --limit 100",
    "swift": "--attack swift --limit 50",
    "unseen": "--attack textfooler --synonyms {data}/lexicons/counter_fitted_neighbours.jsonl.gz --limit 50",
    "bertattack": "--attack bertattack --limit 20",
    "charmer": "--attack charmer --budget 1000 --limit 8",
}

# name: (model, data, options)
AUDITS = {
    **{name: ("plain", "sst2", f"--attack {name} --limit {rows}") for name, rows in ROWS.items()},
    "swift-synonyms": ("plain", "sst2", "--attack swift --swift-edits synonyms --limit 300"),
    "swift-imdb": ("plain", "imdb", "--attack swift --limit 100"),
    "suite": ("plain", "sst2", "--limit 120"),
    "suite-strict": ("plain", "sst2", "--strict --limit 700"),
    "textfooler-100": ("plain", "sst2", "--attack textfooler --limit 100"),
    "paper-deepwordbug": ("universal", "sst2", "--attack deepwordbug --protocol paper --limit 300"),
    "paper-bertattack": ("universal", "sst2", "--attack bertattack --protocol paper --limit 100"),
    "universal-strategies": ("universal", "sst2", "--attack textfooler --strategy all --limit 100"),
    **{f"{name}-paper": (name, "sst2", "--attack textfooler --protocol paper --limit 100") for name in DEFENSES},
    **{f"{name}-worst": (name, "sst2", "--attack textfooler --limit 100") for name in DEFENSES},
    "guard-paper-deepwordbug": ("guard", "sst2", "--attack deepwordbug --protocol paper --limit 300"),
    "guard-paper-bertattack": ("guard", "sst2", "--attack bertattack --protocol paper --limit 50"),
    "guard-unicode": ("guard", "sst2", "--attack unicode --limit 30"),
    **{
        f"{model}-{name}": (model, "sst2", options)
        for model in ("plain", "universal", "guard")
        for name, options in WORST_CASES.items()
    },
    **{
        f"{model}-unicode": (model, "sms_spam", "--attack unicode --only-class 1 --limit 200")
        for model in ("spam", "spam-guard")
    },
    **{f"{model}-swift": (model, "snli", "--attack swift --budget 50 --limit 50") for model in ("nli", "nli-guard")},
}


def run_command(*arguments, output=sys.stderr):
    """Run the command, and return its seconds and its peak memory in GB."""
    start = time.perf_counter()
    process = subprocess.Popen([UNFOOL, *arguments], stdout=output)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"unfool {arguments[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1e6


def read_lines(path):
    return list(map(json.loads, path.read_text().splitlines()))


def some_rows(args, name, part, count):
    rows, whole = args.out / f"{name}-{part}.jsonl", args.shared / "data" / TRAINED[name][1] / f"{part}.jsonl.gz"
    write_json_lines(rows, sample(read_records(whole, []), count, seed=0))
    return rows


def model_for(args, name):
    if name == "plain":
        return MODEL
    folder, data = args.out / name, args.shared / "data" / "sst2"
    if folder.exists():
        return folder
    if name in TRAINED:
        encoder, rows = TRAINED[name][0], args.shared / "data" / TRAINED[name][1] / "train.jsonl.gz"
        run_command("train", "classifier", encoder, rows, "--epochs", "1", "--out", folder)
    elif (base := name.removesuffix("-guard")) in TRAINED:
        options = ["--check-rows", "0", "--out", folder]
        if base == "nli":  # the 200 rows that it would set aside are too few to tell three recalls
            options += ["--validation", some_rows(args, base, "validation", 1500)]
        run_command("harden", model_for(args, base), some_rows(args, base, "train", 2000), *options)
    else:
        rows = [data / "train_sentences.jsonl.gz", "--validation", data / "validation.jsonl.gz"]
        seconds, memory = run_command("harden", MODEL, *rows, *DEFENSES[name].split(), "--out", folder)
        print(f"{name}: hardened in {seconds:.0f} s and {memory:.1f} GB", flush=True)
    return folder


def clean_accuracy(args, defense):
    """A randomized model's accuracy is over several draws of each row."""
    from unfool import evaluate

    data, model = args.shared / "data" / "sst2" / "test.jsonl.gz", model_for(args, defense)
    if not (out := args.out / f"{defense}-clean.json").exists():
        evaluate(model, data, out, against=MODEL)
    (figures,) = json.loads(out.read_text())
    print(f"clean, {defense}: {figures['accuracy']:.1%}; plain: {figures['against']['accuracy']:.1%}")
    print("clean, paired difference:", figures["difference"]["accuracy"], flush=True)


def confirmed(out):
    from transformers import pipeline

    broken = [record for record in read_lines(out / "results.jsonl") if record["outcome"] == "broken"]
    answers = pipeline("text-classification", MODEL)([record["adversarial"] for record in broken], truncation=True)
    return f"{sum(a['label'] != r['label_name'] for a, r in zip(answers, broken, strict=True))} of {len(broken)}"


def audit(args, name):
    from unfool.reports.wording import defense_notes, percent

    victim, data, options = AUDITS[name]
    model, out = model_for(args, victim), args.out / name
    options = [option.format(data=args.shared / "data") for option in options.split()]
    _, memory = run_command("audit", model, args.shared / "data" / data / "test.jsonl.gz", "--out", out, *options)
    summary = json.loads((out / "summary.json").read_text())
    for attack, one in summary["attacks"].items():
        sizes = ", ".join(f"{measure} {value:.2f}" for measure, value in one["measures"].items())
        print(
            f"{name}: {attack} on {one['rows']} rows, clean {percent(summary, 'clean_accuracy')}, "
            f"accuracy {percent(one, 'accuracy_under_attack')}, success {percent(one, 'success_rate')}, "
            f"{one['mean_queries'] or 0:.1f} queries, {one['seconds']:.0f} s, {memory:.2f} GB; {sizes}"
        )
        for strategy, figures in one.get("strategies", {}).items():
            print(f"  {strategy}: {figures}")
    print(*defense_notes(summary), *summary["warnings"])
    if victim == "plain" and "success" in one["stop_reasons"]:
        print(f"{name}: {confirmed(out)} successes fool a plain pipeline", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder that holds data/")
    parser.add_argument("--out", type=Path, default=Path("runs/robustness"))
    parser.add_argument("--only", nargs="+", choices=[*DEFENSES, *AUDITS], default=[*DEFENSES, *AUDITS])
    args = parser.parse_args()
    for name in args.only:
        if name in DEFENSES:
            clean_accuracy(args, name)
        else:
            audit(args, name)


if __name__ == "__main__":
    main()
