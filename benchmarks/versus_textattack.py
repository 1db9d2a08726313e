"""Run unfool and tuned TextAttack on the same rows, one after the other, and print the ratio.

The shared folder holds peers/textattack_setup.sh, peers/textattack_baseline.py and data/.
TextAttack's environment is built on first use. Keep the machine otherwise idle.
"""

import argparse
import gzip
import json
import os
import subprocess
from itertools import islice
from math import nan
from pathlib import Path
from statistics import fmean

from rapidfuzz.distance import Levenshtein

import unfool
from unfool.cli.demo import MODEL


def figures(records, success, seconds):
    """Both tools are scored by this code, from their records."""
    attacked = [r for r in records if r["outcome"] not in ("skipped", "misclassified")]
    broken = [r for r in attacked if r["outcome"] == success]
    edited = [Levenshtein.distance(r["original"].split(), r["adversarial"].split()) for r in broken]
    return {
        "broken": len(broken),
        "attacked": len(attacked),
        "queries": fmean(r["queries"] for r in attacked),
        "words": fmean(edited or [0]),
        "seconds": seconds,
    }


def run_textattack(args, recipe, rows_file):
    python, out = args.environment / "bin" / "python", args.out / f"textattack-{recipe}.jsonl"
    if not python.exists():
        subprocess.run(["bash", args.shared / "peers" / "textattack_setup.sh", args.environment], check=True)
    command = [python, args.shared / "peers" / "textattack_baseline.py", "--recipe", recipe]
    command += ["--model", args.model, "--data", rows_file, "--out", out, "--neighbours", neighbours(args)]
    command += ["--padding", "stock" if args.stock else "longest"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "0"}, text=True)
    seconds = json.loads(printed.splitlines()[-1])["attack_seconds"]
    return figures(list(map(json.loads, out.read_text().splitlines())), "success", seconds)


def neighbours(args):
    return args.shared / "data" / "lexicons" / "counter_fitted_neighbours.jsonl.gz"


def run_unfool(args, attack, rows_file):
    options = {"synonyms": str(neighbours(args))} if attack in ("textfooler", "textbugger") else {}
    audit = unfool.audit(args.model, rows_file, args.out / f"unfool-{attack}", attack, overwrite=True, **options)
    return figures(list(audit.records()), "broken", audit.summary["attacks"][attack]["seconds"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True)
    parser.add_argument("--data", default="sst2/test", help="a file under the shared data folder")
    parser.add_argument("--rows", type=int, default=100, help="the first so many")
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--recipe", nargs="+", default=["deepwordbug", "pwws"])
    parser.add_argument("--also", nargs="+", default=[], help="attacks of ours alone, such as swift")
    parser.add_argument("--stock", action="store_true", help="TextAttack as it comes, padding to 512 tokens")
    parser.add_argument("--out", type=Path, default=Path("runs/versus-textattack"))
    parser.add_argument("--environment", type=Path, default=Path("runs/textattack-venv"))
    args = parser.parse_args()

    args.out.mkdir(parents=True, exist_ok=True)
    rows_file = args.out / "rows.jsonl"
    with gzip.open(args.shared / "data" / f"{args.data}.jsonl.gz", "rt") as lines:
        rows_file.write_text("".join(islice(lines, args.rows)))

    peers = {recipe: run_textattack(args, recipe, rows_file) for recipe in args.recipe}
    ours = {attack: run_unfool(args, attack, rows_file) for attack in [*args.recipe, *args.also]}
    print("| Attack | Tool | Broken | Queries | Words edited | Seconds | Broken a second |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: |")
    for tool, results in ((f"TextAttack, {'stock' if args.stock else 'tuned'}", peers), ("unfool", ours)):
        for name, one in results.items():
            one["rate"] = one["broken"] / one["seconds"]
            cells = "{broken} of {attacked} | {queries:.0f} | {words:.1f} | {seconds:.1f} | {rate:.2f}"
            print(f"| {name} | {tool} | {cells.format(**one)} |")
    for recipe, peer in peers.items():
        for attack in (recipe, *args.also):
            print(f"unfool {attack} / TextAttack {recipe}: {ours[attack]['rate'] / (peer['rate'] or nan):.1f} times")


if __name__ == "__main__":
    main()
