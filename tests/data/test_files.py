import io
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from support import write

from workbench import InputError
from workbench.core import Binary, Labels, Numbers
from workbench.data.files import delimited
from workbench.data.observations import read_dataset
from workbench.data.selection import Selection

HEIGHTS = [1.5, 1.75, -2.25, 1000.0]


def read(content, layout=None, **options):
    source = write("data.csv", content) if isinstance(content, str | bytes) else content
    return read_dataset(source, layout or Numbers(), Selection.read(options))


def values(dataset):
    observations = dataset.samples[""].observations.tolist()
    return (
        [dataset.categories[int(code)] for code in observations]
        if dataset.categories
        else observations
    )


@pytest.mark.parametrize(
    "content",
    [
        "id,height\na,1.5\nb,1.75\nc,-2.25\nd,1000\n",
        "id;height\na;1.5\nb;1.75\nc;-2.25\nd;1000",
        "id;height\na;1,5\nb;1,75\nc;-2,25\nd;1.000\n",
        "id\theight\na, b\t1.5\nb\t1.75\nc\t-2.25\nd\t1e3\n",
        "\ufeffheight,id\r\n1.5,a\r\n1.75,b\r\n-2.25,c\r\n1000,d\r\n",
        "id,height\ra,1.5\rb,1.75\rc,-2.25\rd,1000\r",
        "\n\nid,height\n\na,1.5\n,\nb,1.75\n   \nc,-2.25\nd,1000\n\n,\n",
        " id , height \n a , 1.5 \nb,\xa01.75\nc, −2.25\nd ,+1000\n",
        "Heights, measured in spring\n\nid,sex,height\na,f,1.5\nb,f,1.75\nc,m,-2.25\nd,m,1000\n",
        "height,\nid,Height\na,1.5\nb,1.75\nc,-2.25\nd,1000\n",
        'id,HEIGHT,\n"a ""x""\ny",1.5,\nb,1.75,\nc,-2.25,\nd,"1,000",\n',
        "sep=;\nid;height\na;1,5\nb;1,75\nc;-2,25\nd;1000\n",
        "height\n1,5\n1,75\n-2,25\n1000\n",
    ],
)
def test_files_as_people_save_them(content):
    dataset = read(content, column="height")
    assert (values(dataset), dataset.dropped) == (HEIGHTS, 0)


@pytest.mark.parametrize(
    "content",
    [
        "1.5\n1.75\n-2.25\n1000\n",
        "\ufeff1.5\n1.75\n-2.25\n1000\n\n",
        "height\n1.5\n1.75\n-2.25\n1000",
        "Heights in spring\n\nheight\n1.5\n1.75\n-2.25\n1000",
        "height,\n1.5,\n1.75,\n-2.25,\n1000,\n",
        "# Exported today\n# By hand\nheight\n1.5\n1.75\n-2.25\n1000\n",
        "sep=,\nheight\n1.5\n1.75\n-2.25\n1000\n",
        "NA\n1.5\n1.75\n-2.25\n1000\n",
    ],
)
def test_a_lone_column_needs_no_name(content):
    assert values(read(content)) == HEIGHTS


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("h\n1.5\n\n1.7m\n", {}, 'row 4: "1.7m" in column h is not a number'),
        ("h\n1.5\ninf\n", {}, 'row 3: "inf" in column h is not a finite'),
        ("inf\n1.5\n2\n", {}, "row 1"),
        ("h\n1e200\n2\n", {}, "Rescale"),
        ('a,h\nx,"1,234"\ny,"2,345"\n', {"column": "h"}, "--decimal"),
        ("a;h\nx;1.234\ny;2.345\n", {"column": "h"}, "--decimal"),
        ("a;h\nx;1.5\ny;2,5\n", {"column": "h"}, "row 3.*decimal mark"),
        ("1,5\n2,5\n", {}, "one value or 2 columns"),
        ("a,h\nx,1,5\ny,2,5\n", {"column": "h"}, "row 2.*3 cells"),
        ("a,h\nx,1\ny\nz,3\n", {"column": "h"}, "row 3.*1 cells"),
        ("2024\n1.5\n1.6\n1.7\n1.5\n1.8\n", {}, "--no-header"),
        ("1.7m\n1.5\n1.6\n", {}, "--no-header"),
        ("größe\n1.5\n".encode("cp1252"), {}, "--encoding"),
        ("h\n1.5\n".encode("utf-16"), {}, "--encoding"),
        (("a,h\n" + "x,1\n" * 5000 + "é,2\n").encode("cp1252"), {"column": "h"}, "--encoding"),
        ('a,h,note\nx,1,"open\ny,2,b\nz,3,c\n', {"column": "h"}, "quote"),
        ("a,height\nx,1\n", {"column": "hieght"}, 'Did you mean "height"'),
        ("h,h\n1,2\n", {"column": "h"}, "2 columns are called"),
        ("a,h\nx,1\n", {}, "Choose one with --column"),
        ("a,h\nx,1\ny,2\nTotal,7\n", {"column": "h"}, "row 4.*--summaries"),
        ("kg\n3.1\n2.9\n3.4\n3.3\n2.8\n\n15.5\n", {}, 'row 8: "15.5".*sum of the values'),
        ("a,h\nx,1\ny,5\nAverage,3\n", {"column": "h"}, "row 4.*--summaries"),
        ("", {}, "no data"),
        ("h\n", {}, "no observations"),
        ("a,h\nx,1\n", {"column": "h", "where": {"a": "y"}}, "no row is left"),
        ("h,w\n1,0.5\n", {"weights": "w"}, "whole number"),
        ("h,w\n1,-1\n", {"weights": "w"}, "below 0"),
    ],
)
def test_what_cannot_be_read_names_its_cause(content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ('h\n"1,234"\n', {"decimal": "."}, [1234]),
        ("h\n1,234\n", {"decimal": ","}, [1.234]),
        ("a;h\n2,5;1,234\n", {"column": "h"}, [1.234]),
        ("1,5\n2,5\n", {"decimal": ","}, [1.5, 2.5]),
        ("1,5\n2,6\n", {"delimiter": ",", "column": 2}, [5, 6]),
        ("größe\n1.5\n".encode("cp1252"), {"encoding": "cp1252", "column": "größe"}, [1.5]),
        ("a\th\nx\t1.5\n".encode("utf-16"), {"encoding": "utf-16", "column": "h"}, [1.5]),
        ("2024\n1.5\n", {"header": True}, [1.5]),
        ("2023,2024\n1.5,2.5\n", {"column": "2024"}, [2.5]),
        ("h\n1\n-999\n?\n", {"missing": ["-999", "?"]}, [1]),
        ("a,h\nx,1\ny,oops\nx,3\n", {"where": {"a": "x"}}, [1, 3]),
    ],
)
def test_options_settle_it(content, options, expected):
    assert values(read(content, **options)) == expected


@pytest.mark.parametrize("piece", [1, 12, 2**22])
def test_rows_are_the_same_wherever_a_piece_of_the_file_ends(monkeypatch, piece):
    monkeypatch.setattr(delimited, "PIECE", piece)
    rows = 'x,note\n1,"a,\nb"\n\n2,5" nail\n3,"Big" Joe\n4,\n'
    plain = rows.replace(",\nb", ",b")
    for content in (plain, rows.replace('"Big" Joe', "c")):
        sample = read(content, column="x").samples[""]
        assert (sample.observations.tolist(), sample.rows.tolist()) == ([1, 2, 3, 4], [2, 4, 5, 6])
    start = "x,note\n" + '1,"a,b"\n' * 5
    for fault, message in [("5", "1 cells"), ("5,a,b", "3 cells"), ('5,"a', "a quote is unclosed")]:
        with pytest.raises(InputError, match=f"row 7: .*{message}"):
            read(f"{start}{fault}\n6,c\n", column="x")


def test_measurements_keep_their_spelling_for_labels_and_messages():
    content = "dose,y\n0.50,1.5\n\n1e1,-2.50\n0.50,3.5\n"
    assert list(read(content, column="y", by="dose").samples) == ["0.50", "1e1"]
    with pytest.raises(InputError, match=r'row 4: "-2\.50" in column y is below 0'):
        read(content, Numbers(lower=0), column="y", where={"dose": "1e1"})


@pytest.mark.parametrize("late", ["NA", "NaN", ""])
def test_a_gap_below_the_first_rows_is_still_a_gap(late):
    dataset = read("id,y\n" + "a,1.5\n" * 300 + f"a,{late}\na,2.5\n", column="y")
    assert (values(dataset), dataset.dropped) == ([1.5] * 300 + [2.5], 1)


def test_empty_cells_are_dropped_and_counted():
    assert read("a,h\nx,1\ny,\nz,NA\n,\nw,4\n", column="h").dropped == 2
    assert read("h\n1\n\n3\n\n\n").dropped == 1


@pytest.mark.parametrize(
    ("content", "success", "successes"),
    [
        ("x\nyes\nno\nyes", "yes", 2),
        ("TRUE\nFalse\nTrue", "TRUE", 2),
        ("no\nyes\nyes", "yes", 2),
        ("x\n1.0\n0.0\nNA\n1", "1", 2),
        ("x\nYes\nyes\nno", "Yes", 2),
        ("x\ncat\ndog\ncat", "dog", 1),
        ("x\nno\nno", "yes", 0),
        ("0\n0\n0", "1", 0),
    ],
)
def test_two_labels(content, success, successes):
    dataset = read(content, Binary())
    assert (dataset.categories[1], dataset.samples[""].observations.sum()) == (success, successes)


@pytest.mark.parametrize(
    ("content", "layout", "options", "message"),
    [
        ("x\n0\n1\n0.9\n", Binary(), {}, 'row 4: "0.9"'),
        ("x\n0\n2\n1\n", Binary(), {}, 'row 3: "2"'),
        ("x\nNA\ncat\ndog\n", Binary(), {}, 'row 2: "NA".*--missing'),
        ("x\nok\nok\n", Binary(), {"column": "x"}, "--success"),
        ("x\ncat\ndog\n", Binary(), {"success": "cow"}, "labels are cat, dog"),
        ("cat\ndog\ndog\n", Binary(), {}, "--no-header"),
        ("blue\nred\ngreen\nred\n", Labels(), {}, "--no-header"),
        ("x\nRed\nred\nblue\n", Labels(), {"column": "x"}, "--case"),
        ("x\na\nb\n", Labels(), {"categories": ["a", "c"]}, 'row 3: "b"'),
    ],
)
def test_doubtful_labels_are_refused(content, layout, options, message):
    with pytest.raises(InputError, match=message):
        read(content, layout, **options)


def test_na_is_a_label_unless_declared_missing():
    content = "region\nNA\nEU\nNA\nAS\n"
    dataset = read(content, Labels(), column="region")
    assert values(dataset) == ["NA", "EU", "NA", "AS"]
    assert "--missing NA" in dataset.notes[0]
    assert values(read(content, Labels(), column="region", missing="NA")) == ["EU", "AS"]


def test_a_first_label_is_not_lost_as_a_header():
    assert values(read("red\ngreen\nred\n", Labels())) == ["red", "green", "red"]


def test_labels_that_were_not_seen():
    assert read("x\nok\nok\n", Binary(), column="x", success="defect").categories == (
        "ok",
        "defect",
    )
    assert read("x\nb\nb\n", Labels(), categories=["c", "b", "a"]).categories == ("c", "b", "a")


def test_one_accented_label_typed_two_ways():
    assert read("x\ncafe\u0301\ncaf\u00e9\nb\n", Labels(), column="x").categories == ("b", "café")


def test_case_options():
    content = "x\nRed\nred\nblue\n"
    assert read(content, Labels(), column="x", case="fold").categories == ("blue", "Red")
    assert read(content, Labels(), column="x", case="keep").categories == ("blue", "Red", "red")


def test_successes_and_trials():
    assert list(
        read("s,n\n3,10\n2,5\n", Binary(), successes="s", trials="n").samples[""].weights
    ) == [10, 5]
    with pytest.raises(InputError, match="row 2.*more than the trials"):
        read("s,n\n30,10\n", Binary(), successes="s", trials="n")


def test_workbooks_keep_every_digit():
    exact = [1.2345678901234e-12, 299.123456789012, 3.0]
    with xlsxwriter.Workbook("book.xlsx") as book:
        sheet = book.add_worksheet("data")
        sheet.write("B2", "A title")
        sheet.write_row("B4", ["passed", "h"])
        sheet.write_column("B5", [True, False, True, True])
        sheet.write_column("C5", [*exact, "NA"])
        book.add_worksheet("empty")
    path = Path("book.xlsx")
    assert values(read(path, column="h")) == exact
    assert values(read(path, Binary(), column="passed")) == ["true", "false", "true", "true"]
    with pytest.raises(InputError, match='row 5: "true"'):
        read(path, column="passed")


def test_parquet_standard_input_and_bundled_sets(monkeypatch, tmp_path):
    pl.DataFrame({"h": [1.5, None, 2.5], "a": ["x", "y", "z"]}).write_parquet("t.parquet")
    assert values(read(tmp_path / "t.parquet", column="H")) == [1.5, 2.5]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"h\n1\n2\n")))
    assert values(read_dataset("-", Numbers(), Selection())) == [1, 2]
    iris = read_dataset("sklearn:iris", Labels(), Selection.read({"column": "target"}))
    assert iris.categories == ("setosa", "versicolor", "virginica")


@pytest.mark.parametrize("name", ["broken.xlsx", "broken.parquet"])
def test_damaged_files(name):
    with pytest.raises(InputError, match="damaged"):
        read(write(name, "h\n1\n"))


@pytest.mark.parametrize(
    "data",
    [
        [1, None, 2.5],
        (1, float("nan"), 2.5),
        ["1", "", "2.5"],
        np.array([1, np.nan, 2.5]),
        np.array([[1], [np.nan], [2.5]]),
        np.ma.array([1, 9, 2.5], mask=[0, 1, 0]),
        pd.Series([1, pd.NA, 2.5], dtype="Float64", index=[5, 3, 9]),
        pd.DataFrame({7: [1, None, 2.5]}),
        pl.DataFrame({"h": [1, None, 2.5]}, strict=False),
        {"h": [1, None, 2.5]},
    ],
    ids=lambda data: type(data).__name__,
)
def test_python_objects(data):
    dataset = read(data)
    assert (values(dataset), dataset.dropped) == ([1, 2.5], 1)


def test_too_many_categories_are_refused():
    with pytest.raises(InputError, match="limit is 10,000"):
        read(np.arange(20_000), Labels())
