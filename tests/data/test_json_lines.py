"""JSON Lines is a table like any other."""

import json

import pytest

from tests.data.layouts import TABLES, content, load_folder, write_folder
from zslbench.api import InputError
from zslbench_plugins.datasets.layouts.formats.table import read_table
from zslbench_plugins.datasets.layouts.inventory import Source


def as_lines(rows):
    return "".join(json.dumps(dict(zip(rows[0], row, strict=True))) + "\n" for row in rows[1:])


def table_of(path, text):
    path.write_bytes(text.encode())
    return read_table(Source.alone(path), "text")


@pytest.mark.parametrize("as_vectors", [False, True])
def test_a_folder_of_json_lines_equals_one_of_csv_files(tmp_path, as_vectors):
    vectors = {"features": [["embedding"], *([row] for row in TABLES["features"][1:])]}
    for name, rows in (TABLES | vectors if as_vectors else TABLES).items():
        (tmp_path / f"{name}.jsonl").write_text(as_lines(rows))
    assert content(load_folder(tmp_path)) == content(load_folder(write_folder(tmp_path / "csv")))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '\ufeff{"text": "2024-01-02", "ids": [1, 2]}\r\n\r\n{"ids": [3], "text": "a\u2028b"}'),
        ("a.ndjson", '{"text": "2024-01-02"}\n{"text": "a b", "more": {"x": null}}\n'),
        ("a.json", '[\n {"text": "2024-01-02"},\n {"text": "a b"}\n]\n'),
    ],
)
def test_texts_stay_texts_whatever_else_the_objects_hold(tmp_path, name, text):
    assert table_of(tmp_path / name, text).texts("text") == ["2024-01-02", "a b"]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ('{"text": "b', "line 2 is not valid JSON"),
        ('"b"', "line 2 holds no"),
        ('{"x": 1}', "row 2, column text"),
    ],
)
def test_a_faulty_line_is_named(tmp_path, second, message):
    with pytest.raises(InputError, match=message):
        table_of(tmp_path / "a.jsonl", '{"text": "a"}\n' + second).texts("text")
