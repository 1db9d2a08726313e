"""Check the scorer against a model card, and measure what training against distractors gains."""

import argparse
from pathlib import Path

import unfool
from unfool.api.training import train_qa
from unfool.data.formats import read_records
from unfool.data.rows import sample
from unfool.reports.scores import evaluation_table
from unfool.reports.terminal import print_table

MODEL = "distilbert/distilbert-base-cased-distilled-squad"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder that holds data/")
    parser.add_argument("--out", type=Path, default=Path("runs/answering"))
    parser.add_argument("--only", nargs="+", choices=["scorer", "distractors"], default=["scorer", "distractors"])
    parser.add_argument("--rows", type=int, default=2000, help="to train on")
    parser.add_argument("--limit", type=int, default=1000, help="test rows, for the distractors")
    args = parser.parse_args()
    data = args.shared / "data"
    tests = [data / "squad/dev.jsonl.gz", data / "squad_adversarial/addsent.jsonl.gz"]
    if "scorer" in args.only:
        print_table(evaluation_table(*unfool.evaluate(MODEL, tests[0])))
    if "distractors" in args.only:
        if not (model := args.out / "distractors").exists():
            rows = sample(read_records(data / "squad/train.jsonl.gz", []), args.rows, seed=0)
            print(
                train_qa(MODEL, [rows[20:]], model, rows[:20], distractors=0.7, keep=0.6, epochs=1, learning_rate=2e-5)
            )
        for figures in unfool.evaluate(model, tests, against=MODEL, limit=args.limit, seed=1):
            print_table(evaluation_table(figures))


if __name__ == "__main__":
    main()
