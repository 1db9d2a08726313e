from pathlib import Path
from typing import Annotated

from typer import Option

from unfool.cli import options

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_ASSETS = Path(__file__).parent.parent / "assets"
_ATTACK = "deepwordbug"
_AUDITED_ROWS = 20
_MARKER = ".demo"  # a folder that has it holds only an earlier demo


def demo(
    out: Annotated[Path, Option(help="The folder to write.")] = Path("runs/demo"), overwrite: options.Overwrite = False
) -> None:
    """Audit a sentiment model, harden it and audit it again, on built-in reviews."""
    import unfool
    from unfool.evaluation.run_folder import RunFolder
    from unfool.reports.comparison import compare
    from unfool.reports.terminal import print_examples, print_table, say

    overwrite = overwrite or (out / _MARKER).exists()

    def audit(model: object, name: str, protocol: str = "worst-case") -> RunFolder:
        data = _ASSETS / "demo_audit.tsv"
        unfool.audit(model, data, out / name, _ATTACK, limit=_AUDITED_ROWS, protocol=protocol, overwrite=overwrite)
        return RunFolder(out / name)

    say(f"1. Auditing {MODEL} on {_AUDITED_ROWS} reviews", "bold")
    victim = unfool.load(MODEL)
    before = audit(victim, "before")
    print_examples(before, each=3)
    say("\n2. Hardening it with guard, on 400 other reviews", "bold")
    hardened = unfool.harden(victim, _ASSETS / "demo_train.tsv", out / "hardened", check_rows=0, overwrite=overwrite)
    say("\n3. Auditing the hardened model, by Wang et al.'s protocol and then in the worst case", "bold")
    runs = {
        "Before": before,
        "After": audit(hardened, "after-paper", "paper"),
        "After, worst case": audit(hardened, "after"),
    }
    (out / _MARKER).touch()
    say(f"\nReports: {before.report_file} and {runs['After, worst case'].report_file}\n")
    print_table(compare(runs, "Accuracy before and after hardening, with 95% intervals"))
