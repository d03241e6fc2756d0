"""Small files in the layouts of instruments and manual entry, each with its expected canonical CSV."""

from io import StringIO

import pytest

from inference.core.errors import InputError
from inference.tables import AmbiguousFileError, Dialect, load_table, read_table, to_table

XY_CSV = "x,y\n1,2.5\n2,3.5\n3,4.5\n"
SAMPLES_CSV = "sample,value\nA,1.5\nB,2.5\nC,3.5\n"

CANONICAL_FILES = {
    "clean": XY_CSV,
    "one row": "x,y\n1,2.5\n",
    "whole numbers": "a,b\n1,5\n2,25\n",
    "identifiers": "id,y\n007,1\n010,2\n123,3\n",
    "long identifiers": "source,y\n4295806720384756123,1\n,2\n",
    "limits and words": "ct\n<4.7\n21.5\nUndetermined\n>40\n22\n",
    "a word first": "well,ct\nA1,Undetermined\nA2,21.5\nA3,22\n",
    "an unknown word first": "well,ct\nA1,bubble\nA2,21.5\nA3,22\n",
    "a word last": "well,ct\nA1,20\nA2,21.5\nA3,bubble\n",
    "an unknown word within": "name,ct\nliver,20\nheart,spilled\nlung,22\nskin,23\n",
    "words within one column": "ct\n20\nspilled\n22\n23\nbubble\n",
    "words across a row": "name,a,b\nliver,20,21\nheart,spilled,see notes\nlung,22,23\nskin,23,24\n",
    "rows with no value": "well,ct\nA1,\nA2,21.5\nA3,22\nA4,\n",
    "names with no value": "name,ct\nliver,\nheart,21.5\nlung,22\nskin,\n",
    "labels that become numbers": "dose,y\ncontrol,1.5\n1,2.5\n10,3.5\n100,4.5\n",
    "labels that look missing": "drug,y\nNone,1\nNA,2\nnull,3\n",
    "a group called SD": "strain,y\nWistar,1\nSD,2\nWistar,3\nSD,4\n",
    "a level called average": "size,y\nlow,1\nhigh,9\naverage,4\nlow,2\nhigh,8\naverage,6\n",
    "samples after one called SD": "sample,y\nS1,1\nS2,2\nMax,7\nSD,3\nS3,4\n",
    "a mouse called Max": "mouse,y\nBo,1\nLu,2\nMax,3\n",
    "hash labels": "tube,y\n#1,1.5\n#2,2.5\n",
    "hash as a name": "#,y\n1,1.5\n2,2.5\n",
    "spreadsheet errors": "a,b\n1.5,1\n#DIV/0!,2\n2.5,3\n",
    "quoted newline": 'note,y\n"two\nlines, 3",1.5\nplain,2.5\n',
    "quoted separators": 'name,y\n"a,b;c",1.5\n"say ""hi""",2.5\n',
    "names with blanks": "sample name,y\nSample 1,2\nSample 2,3\nSample 3,4\n",
    "semicolons in text": "tags,y\na;b,1.5\nc;d,2.5\n",
    "mixed units": "dose,y\n5 nM,1\n5 mM,2\n",
    "wells that look like numbers": "clone,y\n1E5,1\n2F3,2\n3A1,3\n4B2,4\n",
    "only words": "name,colour\nAda,red\nBo,blue\n",
    "durations": "t,y\n0:00:22,1\n26:04:22.5,2\n",
    "numeric names, ragged": "22,88,100\n31,45,52\n33,47,50\n35,,51\n,,49\n",
    "numeric names": "0.1,1,10\n1.234,2.345,3.456\n1.111,2.222,3.333\n1.321,2.121,3.212\n",
    "times as names": "gene,0,6,12\nabc,1.25,2.25,3.25\ndef,1.5,2.5,3.5\n",
    "doses as names": "0 mM,10 mM\n1.5,2.5\n1.25,2.25\n",
    "dates as names": "mouse,2024-01-01,2024-01-08\nBo,21,22\nLu,23,24\n",
    "wavelengths as names": "Time,260,280\n0,0.5,0.3\n1,0.6,0.4\n",
    "years as names": "site,2019,2020,2021\nA,5,6,7\nB,8,9,10\nC,1,2,3\n",
    "a name like a comment": "% viability,dose\n90,1\n80,2\n",
    "a total that is no sum": "fraction,y\nNuclear,1\nCytosol,2\nTotal,5\n",
    "values with their errors": "s,y\na,1.2 ± 0.1\nb,1.3 ± 0.2\n",
    "single letters": "A,B,C\n1,2,3\n4,5,6\n",
    "names that are units": "day,mag\n1,2\n3,4\n",
    "tiny and long numbers": "y\n1e-300\n0.1234567890123456\n0.30000000000000004\n",
}

IRREGULAR_FILES = {
    "decimal commas": ("x;y\n1;0,435\n2;1,286\n3;2,87\n", "x,y\n1,0.435\n2,1.286\n3,2.87\n"),
    "one column of decimal commas": ("weight\n1,5\n2,25\n", "weight\n1.5\n2.25\n"),
    "the same with a unit": ("Weight, g\n1,5\n2,25\n", '"Weight, g"\n1.5\n2.25\n'),
    "the same with no header": ("1,5\n2,05\n3\n", "column 1\n1.5\n2.05\n3\n"),
    "the same with a limit": ("c\n1,5\n< 0,5\n2,5\n", "c\n1.5\n<0.5\n2.5\n"),
    "quoted decimal commas": ('x,y\n1,"2,5"\n2,"3,5"\n3,"4,5"\n', XY_CSV),
    "blanks and decimal commas": ("x y\n1 2,5\n2 3,5\n3 4,5\n", XY_CSV),
    "commas in names": ("Time, s;U, V\n0,5;1,5\n1,5;2,5\n", '"Time, s","U, V"\n0.5,1.5\n1.5,2.5\n'),
    "thousands": ("n\ty\n1,234\t0.5\n12,345,678\t1\n", "n,y\n1234,0.5\n12345678,1\n"),
    "thousands points": ("n;y\n1.234,5;1\n987;2\n", "n,y\n1234.5,1\n987,2\n"),
    "thousands blanks": ("n;y\n1\u00a0234,5;1\n2 000;2\n", "n,y\n1234.5,1\n2000,2\n"),
    "a misplaced thousands mark": ("n\n" + "1,234.5\n" * 6 + "12,34,5\n", "n\n" + "1234.5\n" * 6 + '"12,34,5"\n'),
    "leading zeros of a decimal": ("y\n0.000000000000000000123\n1\n", "y\n1.23e-19\n1\n"),
    "Unicode and Fortran notation": ("y\n−1.5\n２\n1.0D+03\n2×10^-3\n≥ 5\n", "y\n-1.5\n2\n1000\n0.002\n>5\n"),
    "percent": ("y,z\n12%,5 mg\n7.5 %,0\n", "y,z\n12,5\n7.5,0\n"),
    "missing-value markers": ("x,y\n1,NA\n2,n/a\n3,-\n4,#N/A\n5,1.5\n", "x,y\n1,\n2,\n3,\n4,\n5,1.5\n"),
    "sep line": ("sep=;\nx;y\n1;2.5\n2;3.5\n3;4.5\n", XY_CSV),
    "trailing separators": ("x,y,\n1,2.5,\n2,3.5,\n3,4.5,\n,,\n,,\n", XY_CSV),
    "separators after data only": ("x,y\n1,2.5,\n2,3.5,\n3,4.5,\n", XY_CSV),
    "blanks around cells": (" sample , value \n A , 1.5 \nB,2.5\n C, 3.5\n", SAMPLES_CSV),
    "blank rows": ("x,y\n\n1,2.5\n\n2,3.5\n  \n3,4.5\n", XY_CSV),
    "markdown": ("```\n| x | y |\n|---|---|\n| 1 | 2.5 |\n| 2 | 3.5 |\n| 3 | 4.5 |\n```\n", XY_CSV),
    "title": ("Run 7, by Ada\n\n" + XY_CSV, XY_CSV),
    "title with no gap": ("Results of run 7\n" + XY_CSV, XY_CSV),
    "title over one column": ("Results\nweight\n1.5\n2.5\n", "weight\n1.5\n2.5\n"),
    "title and no header": ("Results\n1,2.5\n2,3.5\n", "column 1,column 2\n1,2.5\n2,3.5\n"),
    "settings": ("Operator,Ada\nGain,50\nDate,2024-01-05\n" + XY_CSV, XY_CSV),
    "settings over labels": ("Operator,Ada\nGain,50\n" + SAMPLES_CSV, SAMPLES_CSV),
    "many settings": (
        "".join(f"Setting {letter}:,{index}\n" for index, letter in enumerate("abcdefghijk")) + "\n" + SAMPLES_CSV,
        SAMPLES_CSV,
    ),
    "padded settings": ("Run,7,\nUser,Ada,\n,,\na,b,c\n1,2,3\n4,5,6\n", "a,b,c\n1,2,3\n4,5,6\n"),
    "comments": ("# made by hand, today\nx,y\n1,2.5\n# lamp changed\n2,3.5\n#2.5,9\n3,4.5\n", XY_CSV),
    "commented header": ("# Star 5\n# period = 3\n#  x  y\n 1 2.5\n 2 3.5 # cloud\n 3 4.5\n", XY_CSV),
    "commented CSV header": ("#x,y\n1,2.5\n2,3.5\n3,4.5\n", XY_CSV),
    "numbered comments": ("#  1 x  Position [pixel]\n#  2 y  Flux\n 1 2.5\n 2 3.5\n 3 4.5\n", XY_CSV),
    "footer": (XY_CSV + "\nExported by Reader 2.1\nPage 1 of 1\n", XY_CSV),
    "footer with no gap": (XY_CSV + "End of export\n", XY_CSV),
    "padded footer": (SAMPLES_CSV + "Exported by the plate reader,\n", SAMPLES_CSV),
    "setting below": (XY_CSV + "Elapsed:,35\n", XY_CSV),
    "time-only padding rows": ("t,y\n0:00:22,1\n0:04:22,2\n0:00:00\n0:00:00\n", "t,y\n0:00:22,1\n0:04:22,2\n"),
    "statistics": (SAMPLES_CSV + "Mean,2.5\nSD,1\nn,3\n", SAMPLES_CSV),
    "statistics after a gap": (SAMPLES_CSV + "\nAverage,2.5\nSt. dev.,1\n", SAMPLES_CSV),
    "statistics in a margin": (",x,y\n,1,2.5\n,2,3.5\n,3,4.5\nmean,2,3.5\nSEM,0.6,0.6\n", XY_CSV),
    "statistics labelled on the right": ("y\n1.5\n2.5\n3.5\n2.5,mean\n", "y\n1.5\n2.5\n3.5\n"),
    "statistics under one column": ("y\n1.5\n2.5\n3.5\nMean\n2.5\n", "y\n1.5\n2.5\n3.5\n"),
    "statistics with no label": (XY_CSV + "\n2,3.5\n1,1\n", XY_CSV),
    "a remark between gaps": ("x,y\n1,2.5\n\nlamp,changed\n\n2,3.5\n", "x,y\n1,2.5\nlamp,changed\n2,3.5\n"),
    "settings and no header": ("TITLE,a\nSTEP,1\nN,3\nDATA\n1,2.5\n2,3.5\n3,4.5\n", "column 1,column 2" + XY_CSV[3:]),
    "dashes for units": ("x,y\n-,-" + XY_CSV[3:], XY_CSV),
    "two stacked names": ("Temp,Rate\nCelsius,per second\n1,2\n", "Temp Celsius,Rate per second\n1,2\n"),
    "aligned with tabs": ("sample\t\tvalue\nA\t1.5\nB\t\t2.5\nC\t\t\t3.5\n", SAMPLES_CSV),
    "IPAC": ("\\fixlen = T\n| x | y    |\n|int|double|\n| d | mag  |\n  1   2.5\n  2   3.5\n  3   4.5\n", XY_CSV),
    "a setting over names that are units": ("Operator,Ada\nday,mag\n1,2\n", "day,mag\n1,2\n"),
    "tabs and blanks mixed": ("x y\n1\t2.5\n2  3.5\n3 \t 4.5\n", XY_CSV),
    "a title with a number": ("Run 7 of 9\n\nOD 600\n0,25\n1\u00a0500,5\n", "OD 600\n0.25\n1500.5\n"),
    "a comma in the only name": ("dose, total\n0,25\n0,04\n", '"dose, total"\n0.25\n0.04\n'),
    "total": (XY_CSV + "Total,10.5\n", XY_CSV),
    "means of groups": ("g,y\na,1\na,2\nMean,1.5\nb,3\nb,5\nMean,4\n", "g,y\na,1\na,2\nb,3\nb,5\n"),
    "subtotals": (
        "g,y\na,1\na,2\na Average,1.5\nb,3\nb,5\nb Average,4\nGrand Average,2.75\n",
        "g,y\na,1\na,2\nb,3\nb,5\n",
    ),
    "a mean that leaves out an outlier": (
        "g,y\na,1\na,2\na,90\nMean,1.5\nSD,0.7\nb,3\nb,5\nMean,4\nSD,1.4\n",
        "g,y\na,1\na,2\na,90\nb,3\nb,5\n",
    ),
    "means beside a unit called min": (
        "g,y,unit\na,1,min\na,2,min\nMean,1.5,min\nb,3,min\nb,5,min\nMean,4,min\n",
        "g,y,unit\na,1,min\na,2,min\nb,3,min\nb,5,min\n",
    ),
    "statistics in French": (SAMPLES_CSV + "Moyenne,2.5\nÉcart-type,1\n", SAMPLES_CSV),
    "statistics spelled out": (
        SAMPLES_CSV + "Number of values,3\nMean,2.5\nStd. Error of Mean,0.6\n95% CI,2\n",
        SAMPLES_CSV,
    ),
    "an unknown statistic last": (SAMPLES_CSV + "Mean,2.5\nSD,1\nZ factor,0.7\n", SAMPLES_CSV),
    "a marked value first": ("y\n1.5*\n2.5\n3.5\n", "y\n1.5*\n2.5\n3.5\n"),
    "large round numbers": ("n\n2500000000000000\n1e15\n1.5\n", "n\n2500000000000000\n1000000000000000\n1.5\n"),
    "one row of values": ("1.5, 2.5, <3\n", "column 1\n1.5\n2.5\n<3\n"),
    "whole lines in quotes": ('"x,y"\n"1,2.5"\n"2,3.5"\n"3,4.5"\n', XY_CSV),
    "days before hours": (
        "t,y\n23:00:00,1\n1.02:00:00,2\n2 days 01:00:00,3\n",
        "t,y\n23:00:00,1\n26:00:00,2\n49:00:00,3\n",
    ),
    "weekdays": ('d,y\n"Monday, March 4, 2024",1\n', "d,y\n2024-03-04,1\n"),
    "a decimal comma in seconds": ("d;y\n2024-01-10 09:05:01,5;1\n", "d,y\n2024-01-10 09:05:01.500,1\n"),
    "repeated header": ("x,y\n1,2.5\nx,y\n2,3.5\n3,4.5\n", XY_CSV),
    "no header": (
        "0,1\n0.1,0.905\n0.2,0.819\n0.3,0.741\n",
        "column 1,column 2\n0,1\n0.1,0.905\n0.2,0.819\n0.3,0.741\n",
    ),
    "no header, labels": ("A,1.5\nB,2.5\n", "column 1,column 2\nA,1.5\nB,2.5\n"),
    "repeated and empty names": ("a,a,,a 2\n1,2,3,4\n", "a,a 3,column 3,a 2\n1,2,3,4\n"),
    "stacked names": (",wt,,mut,\nt,mean,sd,mean,sd\n1,2,3,4,5\n", "t,wt mean,wt sd,mut mean,mut sd\n1,2,3,4,5\n"),
    "stacked numbers": (
        "wt,,mut,\n1,2,1,2\n1.5,2.5,3.5,4.5\n1.1,2.1,3.1,4.1\n",
        "wt 1,wt 2,mut 1,mut 2\n1.5,2.5,3.5,4.5\n1.1,2.1,3.1,4.1\n",
    ),
    "a name over replicates": (
        "dose,wt,,mut,\n1,2,3,4,5\n2,3,4,5,6\n",
        "dose,wt,column 3,mut,column 5\n1,2,3,4,5\n2,3,4,5,6\n",
    ),
    "plate grid": (",1,2,3\nA,5,6,7\nB,8,9,4\n", "column 1,1,2,3\nA,5,6,7\nB,8,9,4\n"),
    "row names from R": ('"x" "y"\n"1" 1 2.5\n"2" 2 3.5\n', "column 1,x,y\n1,1,2.5\n2,2,3.5\n"),
    "short rows": ("a\tb\n1\t2\n3\n3\n3\n", "a,b\n1,2\n3,\n3,\n3,\n"),
    "a remark beside a row": ("x,y\n1,2.5\n2,3.5,check\n", "x,y,column 3\n1,2.5,\n2,3.5,check\n"),
    "inch marks": ('size,y\n5" disk,1\n3" disk,2\n8 cm,3\n', 'size,y\n"5"" disk",1\n"3"" disk",2\n8 cm,3\n'),
    "a quote left open": ('name,y\n"a,1\nb,2\nc,3\n', 'name,y\n"""a",1\nb,2\nc,3\n'),
    "aligned with empty cells": (
        "a      b      c\n1.5    2.5    3.5\n1.6           3.6\n       2.7    3.7\n",
        "a,b,c\n1.5,2.5,3.5\n1.6,,3.6\n,2.7,3.7\n",
    ),
    "aligned phrases": (
        "Cell line   Net OD\nwild type   1.5\nmutant      2.5\n",
        "Cell line,Net OD\nwild type,1.5\nmutant,2.5\n",
    ),
    "aligned labels": ("Name       OD\nSample 1   1.5\nSample 2   2.5\n", "Name,OD\nSample 1,1.5\nSample 2,2.5\n"),
    "blanks before units": ("Time (s) Signal (V)\n1 2.5\n2 3.5\n", "Time (s),Signal (V)\n1,2.5\n2,3.5\n"),
    "day first": ("d,y\n01/02/2024,1\n13/02/2024,2\n", "d,y\n2024-02-01,1\n2024-02-13,2\n"),
    "month first": ("d,y\n1/2/24 1:30 PM,1\n1/13/24,2\n", "d,y\n2024-01-02 13:30:00,1\n2024-01-13 00:00:00,2\n"),
    "dates with points": ("d;y\n01.02.2024;1,5\n02.02.2024;2\n", "d,y\n2024-02-01,1.5\n2024-02-02,2\n"),
    "month names": ("d,y\n1 Feb 2024,1\n2-Mar-2024,2\n", "d,y\n2024-02-01,1\n2024-03-02,2\n"),
    "offsets": (
        "d,y\n2024-03-31T01:00+01:00,1\n2024-03-31T03:00+02:00,2\n",
        "d,y\n2024-03-31 00:00:00,1\n2024-03-31 01:00:00,2\n",
    ),
}


def load_text(text, **dialect):
    return load_table(text.encode(), Dialect(**dialect))


def get_note_messages(text, **dialect):
    return {note.code: note.message for note in load_text(text, **dialect).notes}


@pytest.mark.parametrize("text", CANONICAL_FILES.values(), ids=CANONICAL_FILES)
def test_canonical_csv_is_unchanged(text):
    assert load_text(text).to_csv() == text
    assert load_text(text, header_row=1).to_csv() == text


@pytest.mark.parametrize(("text", "expected"), IRREGULAR_FILES.values(), ids=IRREGULAR_FILES)
def test_an_irregular_file_gives_the_canonical_csv(text, expected):
    assert load_text(text).to_csv() == expected


@pytest.mark.parametrize(
    "text",
    ["t,U\n(ms),(µV)\n\n1,2.5\n", "t\tU\nms\tµV\n1\t2.5\n", "# t U\n# [ms] [µV]\n1 2.5\n", "t,U\n1 ms,2.5 µV\n"],
)
def test_units_are_separated_from_names(text):
    frame = read_table(text.encode())
    assert frame.to_dict("list") == {"t": [1], "U": [2.5]}
    assert frame.attrs["units"] == {"t": "ms", "U": "µV"}


def test_the_largest_block_is_read_and_the_others_are_listed():
    text = "Standards\nconc,od\n1,0.1\n2,0.2\n\nSamples\n" + XY_CSV
    table = load_text(text)
    assert table.to_csv() == XY_CSV
    assert table.dialect.block == 2
    assert table.dialect.header_row == 7
    assert table.blocks == ("Lines 2 to 4: conc, od", "Lines 7 to 10: x, y")
    assert load_text(text, block=1).to_csv() == "conc,od\n1,0.1\n2,0.2\n"
    assert "conc, od" in get_note_messages(text)["blocks"]


def test_notes_report_skipped_lines_and_non_numeric_cells():
    notes = get_note_messages("Run 7\nwell,ct\nA1,20\nA2,\nA3,Undetermined\nA4,>40\n\nA5,22\nMean,21\n")
    assert "line 1" in notes["skipped-lines"]
    assert "line 9" in notes["summary-rows"]
    assert "'Undetermined' (1)" in notes["words"]
    assert "1 in 'ct'" in notes["empty-cells"]
    assert "1 detection limit" in notes["limits"]
    assert "1 blank row" in notes["blank-rows"]
    assert get_note_messages(XY_CSV) == {}
    assert "row 1 ('Mean')" in get_note_messages("s,y\nMean,7\nA,1\nB,2\nC,3\n")["kept-means"]
    assert "line 3" in get_note_messages("a b c\n1 2 3\n10.5 20.25\n4 5 6\n")["uneven-rows"]


@pytest.mark.parametrize(
    ("text", "expected_with_point", "expected_with_comma"),
    [
        ("y\tz\n1,234\t1\n2,345\t2\n", "y,z\n1234,1\n2345,2\n", "y,z\n1.234,1\n2.345,2\n"),
        ("y;z\n1.234;1\n987;2\n", "y,z\n1.234,1\n987,2\n", "y,z\n1234,1\n987,2\n"),
        ("1,5\n2,25\n", "column 1,column 2\n1,5\n2,25\n", "column 1\n1.5\n2.25\n"),
    ],
)
def test_an_ambiguous_decimal_mark_raises_with_choices(text, expected_with_point, expected_with_comma):
    with pytest.raises(AmbiguousFileError, match="Set the decimal mark") as error:
        load_text(text)
    csv_by_choice = {choice: load_text(text, **{error.value.field: choice}).to_csv() for choice in error.value.choices}
    assert csv_by_choice == {".": expected_with_point, ",": expected_with_comma}


def test_explicit_options_override_detection():
    assert load_text("1,2\n3,4\n5,6\n", header_row=1, separator="comma").to_csv() == "1,2\n3,4\n5,6\n"
    assert len(load_text(CANONICAL_FILES["numeric names, ragged"], header_row=0).frame) == 5
    assert load_text("a,b\nx,y\n1,2.5\n2,3.5\n3,4.5\n", header_row=2).to_csv() == XY_CSV
    assert load_text(XY_CSV.replace(",", ":"), separator=":").to_csv() == XY_CSV
    assert load_text("d\n01/02/2024\n", date_order="mdy").to_csv() == "d\n2024-01-02\n"


@pytest.mark.parametrize(
    ("data", "dialect", "message"),
    [
        (b"", {}, "empty"),
        (b" \n,,\n# nothing\n", {}, "empty"),
        (StringIO(XY_CSV), {}, "path of a file"),
        (XY_CSV.encode(), {"sep": ","}, "no option 'sep'.*separator"),
        (b"x,y\n", {}, "no rows of data"),
        (bytes(range(256)) * 4, {}, "neither a text file nor a workbook"),
        (b"<html><table><tr><td>1.5</td></tr>\n</table>", {}, "HTML, XML or JSON"),
        (b'[{"y": 1.5}]', {}, "HTML, XML or JSON"),
        (b"PK\x03\x04 cut short", {}, "cannot be opened as a workbook"),
        (b"name,y\nA,1,5\nB,2,5\n", {}, "Line 2 .* more cells than the header"),
        (b"x;y\n1.5;2,5\n", {}, "decimal points .* and commas"),
        (XY_CSV.encode(), {"header_row": 9}, "Line 9 is empty"),
        (XY_CSV.encode(), {"block": 2}, "no block 2"),
        (XY_CSV.encode(), {"decimal": ";"}, "decimal cannot be"),
        (XY_CSV.encode(), {"separator": "ab"}, "separator cannot be"),
        (b"1.5," * 2000 + b"1.5\n", {}, "2,000 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_input_raises_an_error_that_names_the_cause(data, dialect, message):
    with pytest.raises(InputError, match=message):
        read_table(data, **dialect)


def test_to_table_accepts_a_path_a_frame_a_series_and_a_table(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("y\n1.5\n2.5\n")
    table = to_table(path)
    assert table.to_csv() == "y\n1.5\n2.5\n"
    assert to_table(table) is table
    assert to_table(table.frame).frame is table.frame
    assert to_table(table.frame["y"]).to_csv() == table.to_csv()
    with pytest.raises(InputError, match="not list"):
        to_table([1.5, 2.5])


def test_a_missing_or_oversized_file_is_rejected_before_reading(tmp_path):
    with pytest.raises(InputError, match="Cannot open"):
        load_table(tmp_path / "absent.csv")
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(201 * 1024**2)
    with pytest.raises(InputError, match="200 MB"):
        load_table(file.name)
