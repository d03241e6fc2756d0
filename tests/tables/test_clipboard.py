"""The text/plain format of cells copied from a spreadsheet: tabs, displayed number formats and a final line ending."""

import pytest

from inference.tables import load_table

CASES = {
    "a title and ragged columns": (
        "\tWeight\t\nWT\tHet\tKO\n20.10\t22.60\t27.10\n\t\t27.30",
        "WT,Het,KO\n20.1,22.6,27.1\n,,27.3\n",
    ),
    "a wrapped name": ('id\t"mass\0(g)"\nA\t1.5\nB\t2.5', "id,mass (g)\nA,1.5\nB,2.5\n"),
    "displayed formats": (
        "n\tp\tc\n1,234.50\t12.5%\t1.00E-09\n987.00\t7.0%\t3.00E-08",
        "n,p,c\n1234.5,12.5,1e-09\n987,7,3e-08\n",
    ),
    "a German locale": (
        "Kontrolle\tBehandelt\n1.234,5\t#NV\n987,25\t2,5",
        "Kontrolle,Behandelt\n1234.5,#NV\n987.25,2.5\n",
    ),
    "an accounting format": ("id\tn\nA\t 1,234.50 \nB\t -   ", "id,n\nA,1234.5\nB,\n"),
    "one column with an empty cell": ("y\n1.5\n\n2.5", "y\n1.5\n2.5\n"),
    "a selection with empty margins": ("\t\t\t\n\tx\ty\t\n\t1\t2.5\t\n\t2\t3.5\t\n\t\t\t", "x,y\n1,2.5\n2,3.5\n"),
}


@pytest.mark.parametrize("line_ending", ["\r\n", "\n", "\r"], ids=["Excel on Windows", "LibreOffice", "Excel on macOS"])
@pytest.mark.parametrize(("cells", "expected"), CASES.values(), ids=CASES)
def test_copied_cells_are_read(cells, expected, line_ending):
    text = (cells + "\n").replace("\n", line_ending).replace("\0", "\n")  # a line break within a cell is always LF
    assert load_table(text.encode()).to_csv() == expected
