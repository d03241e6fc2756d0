"""Detection of the text encoding, and the `encoding` option."""

import pytest

from inference.core.errors import InputError
from inference.tables import load_table, read_table

LATIN_TEXT = "Größe (µm)\t°C\n1.5\t20\n2.5\t21\n"
CYRILLIC_TEXT = "группа;масса\nопыт;1,5\nопыт;2,5\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_the_encoding_is_detected(encoding):
    assert read_table(LATIN_TEXT.encode(encoding)).to_dict("list") == {"Größe (µm)": [1.5, 2.5], "°C": [20, 21]}


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_ascii_in_utf_16_needs_no_byte_order_mark(encoding):
    assert read_table("dose\ty\n1\t2.5\n".encode(encoding)).to_dict("list") == {"dose": [1], "y": [2.5]}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_non_ascii_byte_may_be_at_the_end_of_a_large_file(encoding):
    text = "group,y\n" + "control,1.5\n" * 30_000 + "traité,2.5\n"
    assert read_table(text.encode(encoding))["group"].iloc[-1] == "traité"


@pytest.mark.parametrize("encoding", ["cp1251", "koi8-r", "shift_jis"])
def test_an_explicit_encoding_is_used(encoding):
    assert list(read_table(CYRILLIC_TEXT.encode(encoding), encoding=encoding)) == ["группа", "масса"]


@pytest.mark.parametrize("encoding", ["cp1251", "cp866", "shift_jis"])
def test_an_undetectable_encoding_gives_the_numbers_and_a_note(encoding):
    table = load_table(CYRILLIC_TEXT.encode(encoding))
    assert table.frame.iloc[:, 1].tolist() == [1.5, 2.5]
    assert "encoding" in [note.code for note in table.notes]


@pytest.mark.parametrize(
    ("encoding", "message"), [("utf-8", "not valid utf-8"), ("klingon", "text encoding"), ("zip", "text encoding")]
)
def test_a_wrong_encoding_is_an_input_error(encoding, message):
    with pytest.raises(InputError, match=message):
        read_table(CYRILLIC_TEXT.encode("cp1251"), encoding=encoding)
