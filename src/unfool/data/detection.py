"""Texts that are known to be clean or attacked."""

from typing import NamedTuple

from unfool.data.labels import label_key
from unfool.data.rows import Columns, Data, as_text, open_table
from unfool.errors import UnfoolError

_LABELS = dict.fromkeys(("0", "false", "no", "clean", "original"), False)
_LABELS |= dict.fromkeys(("1", "true", "yes", "attacked", "adversarial"), True)
REWRITING_ATTACKS = ("scpn", "gan")


class Sample(NamedTuple):
    text: str
    attacked: bool
    original: str | None = None  # of an attacked text, where it is known
    rewritten: bool = False  # as a whole, so that no single word is to blame
    premise: str | None = None


def read_samples(data: Data, columns: Columns = Columns()) -> list[Sample]:  # noqa: B008
    """Rows with `original` and `adversarial`, or with a text and whether it was attacked.

    Rows that say neither are clean. A column such as `label` is not taken for the answer, as it names a class.
    """
    samples = []
    with open_table(data, columns) as table:
        paired = all(table.choose(name, None, [name]) for name in ("original", "adversarial")) and not columns.label
        label = table.choose("label", columns.label, ["attacked"])
        for row, record in table:
            cells, (premise, text) = table.cells(record), (None, row.input) if isinstance(row.input, str) else row.input
            if paired:
                original = as_text(cells.get("original"), table.source, row.id)
                if text.strip() and text != original:  # an audit's results also list the rows that held
                    rewritten = cells.get("attack") in REWRITING_ATTACKS
                    samples += [
                        Sample(original, False, premise=premise),
                        Sample(text, True, original, rewritten, premise),
                    ]
            elif (key := label_key(cells.get(label)) if label else "clean") in _LABELS:
                samples.append(Sample(text, _LABELS[key], premise=premise))
            else:
                raise UnfoolError(
                    f"{table.source}, row {row.id}, has {key!r:.40} for whether it was attacked. Write 1 or 0."
                )
    return samples


def has_both_kinds(samples: list[Sample]) -> bool:
    return len({sample.attacked for sample in samples}) == 2


def require_both_kinds(samples: list[Sample], source: object) -> list[Sample]:
    if not has_both_kinds(samples):
        raise UnfoolError(
            f"{source!s:.200} must hold both clean and attacked texts. Give the columns `original` and `adversarial`, "
            "or a column of 1 and 0 that is named `attacked` or chosen with --label-column."
        )
    return samples
