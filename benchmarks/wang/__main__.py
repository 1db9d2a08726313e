"""Rebuild Tables II to XI of Wang et al. (2022), with the worst case beside each figure for a defense.

Run it as `python benchmarks/wang --shared SHARED`. It prints Markdown, and a stopped run goes on where it was.
"""

import argparse
import json
from itertools import product
from pathlib import Path

import published
from lab import OTHER_ENCODERS, SCALES, Lab, attacks_on

from unfool import UnfoolError
from unfool.api.auditing import report
from unfool.data.detection import read_samples
from unfool.defenses.detector_folder import GENERAL, load_detector
from unfool.evaluation.statistics import rate
from unfool.reports.wording import percent


def summary(run):
    return json.loads(run.summary_file.read_text())


def accuracy(run):
    return percent(summary(run), "accuracy_under_attack")


def success(run):
    (attack,) = summary(run)["attacks"].values()
    return percent(attack, "success_rate")


def both_ways(lab, model, attack, slow=None):
    return {
        title: accuracy(lab.defended(model, attack, way, slow))
        for title, way in (("Paper protocol", "paper"), ("Worst case", "worst-case"))
    }


def cells(figures, sets):
    """Each data set and attack of a published table, with the first columns of its row and the paper's figure."""
    for data in sets:
        for attack in attacks_on(data, figures):
            yield data, attack, {"Data": data, "Attack": attack}, figures[attack][published.DATA.index(data)]


def f1(scores):
    return f"{100 * scores['f1']:.1f}" if scores else "n/a"


def detection(scores):
    rates = {name.title(): percent(scores, name) for name in ("accuracy", "precision", "recall")}
    return {"Attacked texts": scores.get("attacked", 0), **rates, "F1": f1(scores)}


def specific_detectors(lab, sets):
    """A detector for each attack and data set"""
    for data, attack, row, theirs in cells(published.SPECIFIC_F1, sets):
        scores = {}
        if read_samples(lab.learnt_from(data, attack)):  # on few rows, a weak attack may break none
            scores = lab.detected(lab.detector(f"{data}-{attack}", [(data, attack)]), lab.attacked(data, attack))
        yield row | detection(scores) | {"Wang et al.'s F1": theirs}


def general_detector(lab, sets):
    """One detector for all; it has not seen textbugger, alzantot or gan"""
    for data, attack, row, theirs in cells(published.GENERAL_F1, sets):
        trained, shipped = (lab.detected(one, lab.attacked(data, attack)) for one in (lab.general_detector(), GENERAL))
        yield row | detection(trained) | {"F1 of unfool's own": f1(shipped), "Wang et al.'s F1": theirs}


def caught_by_anomaly_alone(lab, sets):
    """Successes that pass the limits on similarity, edits and grammar, and the share that the detector flags"""
    detector = load_detector(lab.acting_detector())
    for data, attack, row, _ in cells(published.CONSTRAINED, sets):
        run = lab.attacked(data, attack)
        broken = [one for one in run.records() if one["outcome"] == "broken"]
        if any("added_grammar_errors" not in one["measures"] for one in broken):
            broken = [one for one in report(run.path, ["similarity", "grammar"]).records() if one["adversarial"]]
        passing = [
            one["adversarial"]
            for one in broken
            if (sizes := one["measures"])["similarity"] > 0.4
            and sizes["perturbation_rate"] < 0.2
            and sizes["added_grammar_errors"] <= 0
        ]
        flagged = rate("flagged", (detector(passing) >= detector.tuning.threshold).tolist())
        yield row | {
            "Successes": len(broken),
            "Within the limits": len(passing),
            "Flagged": percent(flagged, "flagged"),
        }


def free_and_constrained(lab, data, attack, kind="bert"):
    free, constrained = (success(lab.attacked(data, attack, kind, constrained)) for constrained in (False, True))
    return {"Free": free, "Constrained": constrained}


def anomaly_constraint(lab, sets):
    """Success without and with the anomaly constraint"""
    for data, attack, row, theirs in cells(published.CONSTRAINED, sets):
        yield row | free_and_constrained(lab, data, attack) | {"Wang et al.": theirs}


def other_victims(lab, sets):
    """The same on MR, with other victims"""
    for kind in OTHER_ENCODERS if "mr" in sets else ():
        try:
            lab.victim("mr", kind)
        except UnfoolError as error:
            yield {
                "Victim": kind,
                "Attack": "",
                "Free": str(error).splitlines()[0],
                "Constrained": "",
                "Wang et al.": "",
            }
            continue
        for attack, theirs in published.OTHER_VICTIMS[kind].items():
            row = {"Victim": kind, "Attack": attack}
            yield row | free_and_constrained(lab, "mr", attack, kind) | {"Wang et al.": theirs}


def randomizers(lab, sets):
    """Each as its column in the paper, the first cells of its rows, its model, and its rows if it is a slow one."""
    for column, (method, epochs) in enumerate(product(published.METHODS, (0, 1)) if "sst2" in sets else ()):
        row = {"Method": method, "Augmented": "yes" if epochs else "no"}
        yield column, row, lab.hardened("sst2", "randomize", method, epochs), lab.scale.slow_rows.get(method)


def randomized_after(lab, sets):
    """Accuracy on SST-2 when the text is randomized after the attack; Table VIII has the worst case"""
    for column, row, model, slow in randomizers(lab, sets):
        clean = percent(lab.clean(model, slow), "accuracy")
        yield row | {"Attack": "none", "Accuracy": clean, "Wang et al.": published.RANDOMIZED_CLEAN[column]}
        for attack, theirs in published.RANDOMIZED_AFTER.items():
            held = percent(lab.replayed(model, lab.attacked("sst2", attack), slow), "accuracy")
            yield row | {"Attack": attack, "Accuracy": held, "Wang et al.": theirs[column]}


def randomized_during(lab, sets):
    """Accuracy on SST-2 when every query is randomized"""
    for column, row, model, slow in randomizers(lab, sets):
        for attack, theirs in published.RANDOMIZED_DURING.items():
            yield row | {"Attack": attack} | both_ways(lab, model, attack, slow) | {"Wang et al.": theirs[column]}


def universal_defense(lab, sets):
    """Accuracy without and with the universal defense"""
    for data, attack, row, theirs in cells(published.UNIVERSAL, sets):
        row |= {"Undefended": accuracy(lab.defended(lab.victim(data), attack, "paper"))}
        yield row | both_ways(lab, lab.hardened(data, "universal"), attack) | {"Wang et al.": theirs}


def defenses(lab, sets):
    """Accuracy of each defense, clean and under textfooler"""
    for data, defense in product(sets, [*published.DEFENSES, "guard"]):
        model = lab.victim(data) if defense == "none" else lab.hardened(data, defense)
        theirs = published.DEFENSES[defense][published.DATA.index(data)] if defense in published.DEFENSES else ""
        row = {"Data": data, "Defense": defense, "Clean": percent(lab.clean(model), "accuracy")}
        yield row | both_ways(lab, model, "textfooler") | {"Wang et al.": theirs}


def adaptive_attack(lab, sets):
    """Accuracy of the universal defense under EOT"""
    for data, attack, row, theirs in cells(published.ADAPTIVE, sets):
        model = lab.hardened(data, "universal")
        eot = accuracy(lab.defended(model, attack, "eot"))
        yield row | both_ways(lab, model, attack) | {"EOT": eot, "Wang et al.": theirs}


TABLES = {
    "II": specific_detectors,
    "III": general_detector,
    "IV": caught_by_anomaly_alone,
    "V": anomaly_constraint,
    "VI": other_victims,
    "VII": randomized_after,
    "VIII": randomized_during,
    "IX": universal_defense,
    "X": defenses,
    "XI": adaptive_attack,
}


def print_row(values):
    written = (" and ".join(map(str, value)) if isinstance(value, tuple) else str(value) for value in values)
    print("|", " | ".join(written).replace("%", ""), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder that holds data/")
    parser.add_argument("--out", type=Path, default=Path("runs/wang"))
    parser.add_argument("--scale", choices=SCALES, default="small", help="small suits 2 cores, and paper a GPU")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--data", nargs="+", choices=published.DATA, default=published.DATA)
    args = parser.parse_args()
    lab = Lab(args.shared, args.out / args.scale, SCALES[args.scale])
    for number in args.tables:
        print(f"\nTable {number}. {TABLES[number].__doc__}\n")
        for position, row in enumerate(TABLES[number](lab, args.data)):
            if not position:
                print_row(row)
                print_row(["---"] * len(row))
            print_row(row.values())


if __name__ == "__main__":
    main()
