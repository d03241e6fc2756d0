"""Writers of the same rows as CSV, TSV and xlsx, and accessors for the resulting dataset."""

import csv
from io import BytesIO, StringIO

import openpyxl

from inference.dataset import build_dataset
from inference.options.analysis import Analysis
from inference.tables import Dialect, load_table


def write_csv(rows, delimiter=","):
    """Rows are padded to one width, as a spreadsheet program does."""
    width = max(map(len, rows))
    buffer = StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows([*row, *[None] * (width - len(row))] for row in rows)
    return buffer.getvalue().encode()


def write_tsv(rows):
    return write_csv(rows, "\t")


def write_xlsx(rows, modify_sheet=lambda sheet: None):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    modify_sheet(workbook.active)
    workbook.save(file := BytesIO())
    return file.getvalue()


WRITERS = (write_csv, write_tsv, write_xlsx)


def load_dataset(data, dialect=None, **options):
    return build_dataset(load_table(data, Dialect(**(dialect or {}))), Analysis(**options))


def get_group_values(dataset):
    return {series.name: series.y.tolist() for series in dataset.series}


def get_group_sizes(dataset):
    return {series.name: len(series) for series in dataset.series}


def get_notice_codes(dataset):
    return {notice.code for notice in dataset.warnings}
