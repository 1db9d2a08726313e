import gzip

import pytest

from unfool import UnfoolError
from unfool.data.labels import class_names, match_labels
from unfool.data.rows import Columns, read_rows, sample

CLASSES = ("NEGATIVE", "POSITIVE")
EXPECTED = [(0, 'Dull, and "long"', 0), (1, "Café; lovely", 1)]
JSON_ROWS = ['{"text": "Dull, and \\"long\\"", "label": 0}', '{"Text": "Café; lovely", "label": true}']


def read(tmp_path, name, content, **columns):
    data = content if isinstance(content, bytes) else content.encode()
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return read_rows(tmp_path / name, Columns(**columns))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'text,label\n"Dull, and ""long""",0\nCafé; lovely,1\n'),
        (
            "a.CSV",
            '\ufeffExport, May\r\n\r\n Text ;LABEL\r\n"Dull, and ""long""";0,0\r\n;\r\n"Café; lovely";1\r\n',
        ),
        ("a.csv.gz", 'label, text\nnegative, "Dull, and ""long"""\n Positive, Café; lovely\n'),
        ("a.tsv", 'sentence\tlabel\nDull, and "long"\t0\nCafé; lovely\t1.0\n'),
        ("a.txt", 'text\tlabel\n"Dull, and ""long"""\t0\nCafé; lovely\t1\n'),
        ("a.jsonl", "\n\n".join(JSON_ROWS)),
        ("a.json", f"[{','.join(JSON_ROWS)}]"),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content):
    assert match_labels(read(tmp_path, name, content), CLASSES) == EXPECTED


def test_unescaped_quotes_in_a_tsv_do_not_join_rows(tmp_path):
    rows = read(tmp_path, "a.tsv", 'text\tlabel\n"so it begins\t0\nand ends"\t1\n')
    assert [row.input for row in rows] == ['"so it begins', 'and ends"']


def test_plain_lines(tmp_path):
    (tmp_path / "a.txt").write_text("Nice, review\n\n  two\u2028halves\n")
    rows = read_rows(tmp_path / "a.txt", labelled=False)
    assert [row.input for row in rows] == ["Nice, review", "  two\u2028halves"]


def test_half_an_emoji_does_not_reach_a_tokenizer(tmp_path):
    assert read(tmp_path, "a.jsonl", '{"text": "cut \\ud83d", "label": 0}')[0].input == "cut ?"


def test_pairs_and_named_columns(tmp_path):
    assert read(tmp_path, "a.csv", "premise,hypothesis,label\nA,B,0\n")[0].input == ("A", "B")
    assert read(tmp_path, "a.csv", "body,stars\nFine,4\n", text="body", label="Stars") == [(0, "Fine", "4")]


@pytest.mark.parametrize(
    ("name", "content", "columns", "message"),
    [
        ("a.csv", "review,stars\nFine,4\n", {"label": "strs"}, "no column 'strs'.*'review', 'stars'"),
        ("a.csv", "Fine,1\nDull,0\n", {}, "no text column.*add a header"),
        ("a.csv", "text,label\nFine, really,1\n", {}, "line 2, has 3 cells"),
        ("a.csv", 'text,label\n"Fine,1\nDull,0\n', {}, "line 2, has a stray quote"),
        ("a.csv", "text,label,Text\nA,1,B\n", {}, "two columns named 'text'"),
        ("a.csv", "text,label\nCafé,1\n".encode("cp1252"), {}, "not UTF-8"),
        ("a.csv", "", {}, "no rows"),
        ("a.jsonl", '{"text": "a", "label": 0}\n{"txt": "b"}', {}, "row 1, has no 'text'"),
        ("a.txt", "Fine\n", {}, "no label column"),
        ("a.jsonl", '{"text": "a", "label": 0}\n{"text": oops}\n', {}, "line 2, is not JSON"),
        ("a.jsonl", f'{{"text": "{"a" * 200_001}", "label": 0}}', {}, "the limit is 200,000"),
    ],
    ids=range(11),
)
def test_bad_files_name_the_cause(tmp_path, name, content, columns, message):
    with pytest.raises(UnfoolError, match=message):
        read(tmp_path, name, content, **columns)


def labelled(*labels):
    return read_rows([{"text": "a", "label": label} for label in labels])


def test_unlabelled_rows_are_set_aside_and_ids_stay():
    assert [(row.id, row.label) for row in match_labels(labelled(0, -1, 1, ""), CLASSES)] == [(0, 0), (2, 1)]


def test_minus_one_and_one_is_ambiguous_until_named():
    with pytest.raises(UnfoolError, match="--labels=-1,1"):
        match_labels(labelled(-1, 1), CLASSES)
    assert [row.label for row in match_labels(labelled(-1, 1), ("-1", "1"))] == [0, 1]


@pytest.mark.parametrize("label", ["neutral", 2, 0.5])
def test_an_unknown_label_lists_the_classes(label):
    with pytest.raises(UnfoolError, match="0 = NEGATIVE, 1 = POSITIVE"):
        match_labels(labelled(label), CLASSES)


def test_class_names():
    assert class_names(["Spam", "ham", "SPAM ", None]) == ("ham", "Spam")
    assert class_names([10, 2, "2.0", -1]) == ("2", "10")


def test_a_sample_is_seeded_ordered_and_mixed():
    items = list(range(200))
    taken = sample(items, 20, seed=0)
    assert taken == sorted(taken) == sample(items, 20, seed=0) != sample(items, 20, seed=1)
    assert taken[0] < 100 <= taken[-1]
    assert sample(items, 200, seed=3) == items
