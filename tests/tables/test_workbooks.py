"""Reading of xlsx, xls and ods workbooks, and the selection of a sheet."""

import datetime
import zipfile
from io import BytesIO

import openpyxl
import pytest
import xlwt

from inference.core.errors import InputError
from inference.tables import Dialect, load_table, read_table


def write_workbook(modify_last_sheet=lambda sheet: None, **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    modify_last_sheet(sheet)
    workbook.save(file := BytesIO())
    return file.getvalue()


def write_zip(members):
    with zipfile.ZipFile(file := BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def write_ods(rows):
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    table = f'<table:table table:name="S">{rows}</table:table>'
    body = f"<office:body><office:spreadsheet>{table}</office:spreadsheet></office:body>"
    return write_zip(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<office:document-content {namespaces}>{body}</office:document-content>",
        }
    )


def test_an_xls_workbook_with_a_title_merged_labels_dates_and_a_limit():
    workbook = xlwt.Workbook()
    workbook.add_sheet("Notes").write(0, 0, "Read me")
    sheet = workbook.add_sheet("Data")
    sheet.write(0, 0, "Assay 7")
    for column, name in enumerate(["genotype", "day", "length (µm)"]):
        sheet.write(2, column, name)
    sheet.write_merge(3, 4, 0, 0, "wt")
    sheet.write_merge(5, 6, 0, 0, "mut")
    for day, value in enumerate([1.234, 2, "<0.5", 4.5], 1):
        sheet.write(2 + day, 1, datetime.date(2024, 3, day), xlwt.easyxf(num_format_str="DD/MM/YYYY"))
        sheet.write(2 + day, 2, value)
    workbook.save(file := BytesIO())
    table = load_table(file.getvalue())
    assert table.sheets == ("Notes", "Data")
    assert table.dialect.sheet == "Data"
    assert table.dialect.header_row == 3
    assert table.to_csv().splitlines() == [
        "genotype,day,length (µm)",
        "wt,2024-03-01,1.234",
        "wt,2024-03-02,2",
        "mut,2024-03-03,<0.5",
        "mut,2024-03-04,4.5",
    ]
    with pytest.raises(InputError, match="workbook"):
        load_table(file.getvalue()[:1500])


def test_a_wide_sheet_with_a_title_units_and_a_mean_row():
    rows = [["Assay 7"], [], [None, "wt", "mut"], [None, "(mV)", "(mV)"], [None, 1.234, 2], [None, "<0.5", "#DIV/0!"]]
    table = load_table(write_workbook(Notes=[["Read me"]], Data=[*rows, [None, 3, None], ["Mean", 2.1, 2]]))
    assert table.to_csv() == "wt,mut\n1.234,2\n<0.5,#DIV/0!\n3,\n"
    assert table.sheets == ("Notes", "Data")
    assert table.dialect.sheet == "Data"
    assert table.dialect.header_row == 3
    assert table.units == {"wt": "mV", "mut": "mV"}


def test_the_sheet_can_be_chosen_by_name_or_position():
    data = write_workbook(Empty=[], First=[["a"], [1], [2], [3]], Second=[[], [], ["b"], [4], [5], [6], [7]])
    assert list(read_table(data)) == ["a"]
    assert list(read_table(data, sheet="second")) == ["b"]
    assert list(read_table(data, sheet=3)) == ["b"]
    assert load_table(data, Dialect(sheet="Second")).dialect.header_row == 3
    with pytest.raises(InputError, match=r"no sheet 'Third'.*'Second'"):
        read_table(data, sheet="Third")
    with pytest.raises(InputError, match=r"'Empty'.* empty"):
        read_table(data, sheet="Empty")


@pytest.mark.parametrize(
    ("first_rows", "expected_sheet"),
    [
        ([], "Results"),
        ([["Weighed by Tom"]], "Results"),
        ([["well", "strain"], ["A1", "wt"], ["A2", "ko"], ["A3", "wt"]], "Results"),
        ([["well", "volume"], ["A1", 101], ["A2", 102]], "Results"),
        ([["well", "volume"], ["A1", 101], ["A2", 102], ["A3", 103]], "First"),
    ],
    ids=["empty", "comment", "no numbers", "two rows", "smaller table"],
)
def test_the_default_sheet_is_the_first_with_a_numeric_table(first_rows, expected_sheet):
    """Stored analyses that name no sheet depend on this rule."""
    results = [
        ["Run", "Rig 2", "JS"],
        ["WT", "Het", "KO"],
        *([20.5 + index, 22.25, 27.75 - index] for index in range(15)),
    ]
    assert load_table(write_workbook(First=first_rows, Results=results)).dialect.sheet == expected_sheet


def test_typed_cells_keep_their_values():
    rows = [
        ["day", "elapsed", "id", "light", "y"],
        [datetime.date(2024, 2, 1), datetime.time(0, 4, 22), "007", True, 1.234],
        [datetime.datetime(2024, 2, 2, 6), datetime.timedelta(hours=26), "010", False, "2,5"],
    ]
    assert load_table(write_workbook(S=rows)).to_csv().splitlines()[1:] == [
        "2024-02-01 00:00:00,0:04:22,007,True,1.234",
        "2024-02-02 06:00:00,26:00:00,010,False,2.5",
    ]


def test_a_merged_label_fills_its_range():
    def merge_ranges(sheet):
        for cells in ("A2:A3", "A4:A5", "B1:C1"):
            sheet.merge_cells(cells)

    data = write_workbook(merge_ranges, S=[["genotype", "y"], ["wt", 1, 5], [None, 2, 6], ["mut", 3, 7], [None, 4, 8]])
    assert load_table(data).to_csv() == "genotype,y,y 2\nwt,1,5\nwt,2,6\nmut,3,7\nmut,4,8\n"


def test_an_ods_workbook_is_read():
    cells = [
        'office:value-type="string"><text:p>y</text:p>',
        *(f'office:value-type="float" office:value="{value}">' for value in (1.5, 2)),
    ]
    rows = "".join(f"<table:table-row><table:table-cell {cell}</table:table-cell></table:table-row>" for cell in cells)
    assert load_table(write_ods(rows)).to_csv() == "y\n1.5\n2\n"


def test_a_small_file_that_would_exhaust_the_memory_is_rejected():
    with pytest.raises(InputError, match=r"Unpacked.* 200 MB"):
        load_table(write_zip({"xl/worksheets/sheet1.xml": bytes(201 * 1024**2)}))
    with pytest.raises(InputError, match="1,000,000 rows and 16,384 columns"):
        load_table(write_workbook(lambda sheet: sheet.cell(1_000_000, 16_384, 1), S=[["y"], [1]]))
    cell = '<table:table-cell table:number-columns-repeated="1000" office:value-type="float" office:value="1"/>'
    with pytest.raises(InputError, match="cells"):
        load_table(write_ods(f'<table:table-row table:number-rows-repeated="90000">{cell}</table:table-row>'))
