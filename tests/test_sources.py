import datasets
import openpyxl
import pandas
import pytest
from toys import reviews

from unfool import UnfoolError
from unfool.data.rows import read_rows

DATA = [*reviews(3), {"text": 'A "dull", =long\nfilm', "label": "negative"}]


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    for lines in sheets:
        sheet = book.create_sheet()
        for line in lines:
            sheet.append(line)
    book.save(path)
    return path


def test_every_source_reads_the_same(tmp_path):
    frame = pandas.DataFrame(DATA)
    frame.to_parquet(tmp_path / "rows.parquet")
    lines = [["Reviews, May"], [], [None, "Text", "LABEL"], *([None, *row.values()] for row in DATA), [], [None]]
    excel = workbook(tmp_path / "rows.XLSX", [["Notes", "none"]], lines)
    for source in (frame, datasets.Dataset.from_list(DATA), tmp_path / "rows.parquet", excel):
        assert read_rows(source) == read_rows(DATA)


def test_a_lone_column_and_blanks(tmp_path):
    texts = ["a dull film, I think", 'a "fine" one']
    for source in (workbook(tmp_path / "a.xlsx", [[text] for text in ["text", *texts]]), pandas.Series(texts)):
        assert [row.input for row in read_rows(source, labelled=False)] == texts
    assert read_rows(pandas.DataFrame({"text": [None, "a"], "label": [1, None]})) == [(0, "", 1), (1, "a", None)]


def test_hub_data_sets(monkeypatch):
    asked, splits = [], datasets.DatasetDict(dict.fromkeys(["train", "test"], datasets.Dataset.from_list(DATA)))
    monkeypatch.setattr(
        datasets, "load_dataset", lambda *names, split: asked.append(names) or splits.get(split, splits)
    )
    assert read_rows("owner/reviews:test") == read_rows("owner/reviews:en:train") == read_rows(DATA)
    assert asked == [("owner/reviews", None), ("owner/reviews", "en")]
    for whole, message in [
        ("owner/reviews", "as in owner/reviews:test"),
        (splits, "Give one split"),
        ("data/a.csv", "no file"),
    ]:
        with pytest.raises(UnfoolError, match=message):
            read_rows(whole)


def test_ambiguous_and_damaged_files_name_the_cause(tmp_path):
    lines = [["text", "label"], ["a", 0]]
    with pytest.raises(UnfoolError, match="several sheets"):
        read_rows(workbook(tmp_path / "two.xlsx", lines, lines))
    for name, kind in [("a.xlsx", "Excel"), ("a.parquet", "Parquet")]:
        (tmp_path / name).write_text("text,label")
        with pytest.raises(UnfoolError, match=f"is not an? {kind}"):
            read_rows(tmp_path / name)
