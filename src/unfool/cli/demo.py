from pathlib import Path
from typing import Annotated

from typer import Option

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_ASSETS = Path(__file__).parent.parent / "assets"
_ATTACK = "deepwordbug"
_AUDITED_ROWS = 20


def demo(out: Annotated[Path, Option(help="The folder to write.")] = Path("runs/demo")) -> None:
    """Audit a sentiment model, harden it and audit it again, on built-in reviews."""
    import unfool
    from unfool.evaluation.run_folder import RunFolder
    from unfool.reports.comparison import compare
    from unfool.reports.terminal import print_examples, print_table, say

    def audit(model: object, name: str, protocol: str = "worst-case") -> RunFolder:
        unfool.audit(
            model,
            _ASSETS / "demo_audit.tsv",
            out / name,
            _ATTACK,
            limit=_AUDITED_ROWS,
            protocol=protocol,
            overwrite=True,
        )
        return RunFolder(out / name)

    say(f"1. Auditing {MODEL} on {_AUDITED_ROWS} reviews", "bold")
    victim = unfool.load(MODEL)
    before = audit(victim, "before")
    print_examples(before, each=3)
    say("\n2. Hardening it on 400 other reviews", "bold")
    hardened = unfool.harden(
        victim, _ASSETS / "demo_train.tsv", out / "hardened", attack=_ATTACK, attack_rows=100, overwrite=True
    )
    say("\n3. Auditing the hardened model, as its paper does and then in the worst case", "bold")
    runs = {
        "Before": before,
        "After": audit(hardened, "after-paper", "paper"),
        "After, worst case": audit(hardened, "after"),
    }
    say(f"\nReports: {before.report_file} and {runs['After, worst case'].report_file}\n")
    print_table(compare(runs, "Accuracy before and after hardening, with 95% intervals"))
