"""How near the fast pass comes to a plain matrix product in the same number type, on this processor."""

import argparse
from functools import partial
from pathlib import Path
from timeit import repeat

import torch

import unfool
from unfool.cli.demo import MODEL
from unfool.data.rows import read_rows
from unfool.models.engine.precision import fast_linear, supports_bf16

ROWS, WIDTH, INNER = 512, 768, 3072


def plain_product(precision):
    """With no scaling of rows around it."""
    layer, rows = torch.nn.Linear(WIDTH, INNER), torch.randn(ROWS, WIDTH)
    if precision == "bf16":
        return partial(fast_linear([layer], precision), rows.bfloat16())
    weight = torch.ops.onednn.qlinear_prepack(torch.ones(INNER, WIDTH, dtype=torch.int8), None)
    scaling = torch.ones(INNER), torch.zeros(INNER, dtype=torch.long), None, 1.0, 0
    product, rows = torch.ops.onednn.qlinear_pointwise, rows.abs().to(torch.uint8)
    return partial(product, rows, 1.0, 0, weight, *scaling, torch.float32, "none", [], "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder that holds data/")
    texts = [row.input for row in read_rows(parser.parse_args().shared / "data/sst2/validation.jsonl.gz")[:300]]
    layer = 4 * WIDTH**2 + 2 * WIDTH * INNER
    for precision in ("bf16", "int8") if supports_bf16(torch.device("cpu")) else ("int8",):
        model = unfool.load(MODEL, precision=precision)
        tokens = sum(len(text.ids) for text in model.network.tokenize(texts))
        # Of DistilBERT's six layers, the last only projects the tokens other than the first.
        work = 2 * (tokens * (5 * layer + 3 * WIDTH**2) + len(texts) * (layer - 3 * WIDTH**2))
        rate = work / min(repeat(partial(model.fast, texts), number=1, repeat=3)) / 1e9
        limit = 20 * 2 * ROWS * WIDTH * INNER / min(repeat(plain_product(precision), number=20, repeat=3)) / 1e9
        print(f"{precision}: {rate:.0f} of {limit:.0f} GFLOP/s, or {rate / limit:.0%}")


if __name__ == "__main__":
    main()
