"""Time every command and Python call from 10 to 100,000 rows, on sentences and on long reviews.

A command runs as a process of its own, so its time includes start-up and its memory is its own. A size is left out
if the ones before it say that it would take too long. `cheap` marks a victim that costs next to nothing, which shows
how unfool's own work grows. It needs the hardened models of robustness.py.
"""

import argparse
import subprocess
import time
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from random import Random

from robustness import DEFENSES as HARDENED
from robustness import ROWS, run_command

import unfool
from unfool.cli.demo import MODEL
from unfool.data.formats import read_records
from unfool.defenses.randomizers import METHODS, Randomizer
from unfool.storage import write_json_lines
from unfool.text.spelling import general_speller

CHEAP = f"{Path(__file__).with_name('cheap_victim.py')}:counts"
SOURCES = {"short": ("sst2", "train"), "long": ("imdb", "train")}
COMMANDS = {
    "predict": f"predict {MODEL} {{rows}} --out {{out}}",
    "predict, cheap": f"predict {CHEAP} {{rows}} --out {{out}}",
    "evaluate": f"evaluate {MODEL} {{rows}} --out {{out}}",
    "evaluate, cheap": f"evaluate {CHEAP} {{rows}} --out {{out}}",
    "audit": f"audit {MODEL} {{rows}} --attack swift --out {{out}}",
    "audit, cheap": f"audit {CHEAP} {{rows}} --attack deepwordbug --out {{out}}",
    "report": "report {audit}",
    "detect": "detect {rows} --out {out}",
    "augment": "augment {rows} --method synonyms --out {out}",
    "train classifier": "train classifier cross-encoder/ms-marco-MiniLM-L6-v2 {rows} --epochs 1 --out {out}",
}


def rows_of(args, kind, count):
    """Distinct rows: once the source runs out, each gets a number."""
    data, file = SOURCES[kind]
    records = read_records(args.shared / "data" / data / f"{file}.jsonl.gz", [])
    records = [one for one in records if len(one["text"].split()) > 7]
    Random(0).shuffle(records)
    again = (one | {"text": f"{one['text']} {number}"} for number, one in enumerate(cycle(records)))
    return [*records[:count], *islice(again, max(0, count - len(records)))]


def time_command(args, name, kind, count):
    rows, out = args.out / f"{kind}-{count}.jsonl", args.out / "results" / f"{name}-{kind}-{count}"
    audit = out.with_name(f"audit, cheap-{kind}-{count}")
    if not rows.exists():
        write_json_lines(rows, rows_of(args, kind, count))
    if name == "report" and not audit.exists():
        return None
    words = [word.format(rows=rows, out=out, audit=audit) for word in COMMANDS[name].split()]
    return run_command(*words, *["--overwrite"] * (name != "report"), output=subprocess.DEVNULL)


def python_calls(args):
    """Each name's loader, which gives the call to time on a list of rows."""

    def on_texts(call):
        return lambda rows: call([row["text"] for row in rows])

    def attack(name):
        model = unfool.load(MODEL)
        return lambda rows: unfool.audit(model, rows, attack=name).summary["attacks"][name]["seconds"]

    def randomizer(method):
        return on_texts(partial(Randomizer(method, general_speller()), rng=Random(0)))

    defended = {name: args.models / name for name in HARDENED if (args.models / name).exists()}
    models = {"no defense": MODEL, **defended}
    return {
        **{name: lambda model=model: on_texts(unfool.load(model)) for name, model in models.items()},
        "unfool.detect": lambda: on_texts(unfool.detect),
        **{method: partial(randomizer, method) for method in METHODS},
        **{name: partial(attack, name) for name in ROWS},
    }


def time_call(call, rows):
    """An audit gives its own seconds, which leave out the loading of its helpers."""
    start = time.perf_counter()
    answer = call(rows)
    return answer if isinstance(answer, float) else time.perf_counter() - start, None


def print_timings(args, name, measure):
    for kind in args.texts:
        cells, times = [], []
        for count in args.sizes:
            if expected_seconds(times, count) > args.most_seconds or not (measured := measure(kind, count)):
                break
            seconds, memory = measured
            cells.append(f"{seconds:.3g} s" + (f", {memory:.1f} GB" if memory else ""))
            times.append((count, seconds))
        print(f"| {name} | {kind} |", " | ".join(cells + [""] * (len(args.sizes) - len(cells))), "|", flush=True)


def expected_seconds(times, count):
    """By the line through the last two sizes. The first is largely start-up, so it says little."""
    if len(times) < 2:
        return times[0][1] * 3 if times else 0
    (few, short), (many, long) = times[-2:]
    return long + (long - short) / (many - few) * (count - many)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder that holds data/")
    parser.add_argument("--models", type=Path, default=Path("runs/robustness"))
    parser.add_argument("--out", type=Path, default=Path("runs/wide"))
    parser.add_argument("--only", nargs="+", help="names from the first column")
    parser.add_argument("--texts", nargs="+", choices=SOURCES, default=list(SOURCES))
    parser.add_argument("--sizes", nargs="+", type=int, default=[10, 100, 1000, 10_000, 100_000])
    parser.add_argument("--most-seconds", type=float, default=600, help="that one size is expected to take")
    args = parser.parse_args()
    print("| | Texts |", " | ".join(f"{count:,} rows" for count in args.sizes), "|")
    print("| --- | --- |", "---: | " * len(args.sizes))
    for name in COMMANDS:
        if name in (args.only or COMMANDS):
            print_timings(args, name, partial(time_command, args, name))
    for name, load in python_calls(args).items():
        if name in (args.only or [name]):
            call = load()
            call([{"text": "A first call loads the tables.", "label": 0}])
            print_timings(args, name, lambda kind, count, call=call: time_call(call, rows_of(args, kind, count)))


if __name__ == "__main__":
    main()
