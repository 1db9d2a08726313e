"""Time `unfool train classifier` beside a stock fp32 Trainer with dynamic padding, on the same rows and settings."""

import argparse
import tempfile
import time
from pathlib import Path

import transformers

import unfool
from unfool.api.training import train_classifier
from unfool.data.formats import read_records
from unfool.data.rows import sample
from unfool.reports.scores import evaluation_table
from unfool.reports.terminal import print_table


def stock(encoder, rows, out):
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(encoder)
    data = [{**tokenizer(row["text"], truncation=True), "label": row["label"]} for row in rows]
    settings = {"num_train_epochs": 1, "per_device_train_batch_size": 32, "learning_rate": 5e-5, "save_strategy": "no"}
    arguments = transformers.TrainingArguments(out, disable_tqdm=True, **settings)
    trainer = transformers.Trainer(model, arguments, train_dataset=data, processing_class=tokenizer)
    trainer.train()
    trainer.save_model(out)


def ours(encoder, rows, out):
    train_classifier(encoder, [rows], out, rows[:8], epochs=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder that holds data/")
    parser.add_argument("--encoder", default="distilbert/distilbert-base-uncased")
    parser.add_argument("--rows", type=int, default=1280)
    args = parser.parse_args()
    data = args.shared / "data" / "sst2"
    rows = sample(read_records(data / "train_sentences.jsonl.gz", []), args.rows, seed=0)
    with tempfile.TemporaryDirectory() as folder:
        for train in (stock, ours):
            start = time.perf_counter()
            train(args.encoder, rows, f"{folder}/{train.__name__}")
            print(f"{train.__name__}: {time.perf_counter() - start:.1f} s, with loading and saving", flush=True)
        test = data / "validation.jsonl.gz"
        print_table(evaluation_table(*unfool.evaluate(f"{folder}/ours", test, against=f"{folder}/stock")))


if __name__ == "__main__":
    main()
