"""A spreadsheet puts several formats of the copied cells on the clipboard. The page must fit the cells."""

import pytest

from support.dashboard import Dashboard

PASTE = """([text, html]) => {
    const clipboardData = new DataTransfer()
    clipboardData.setData("text/html", html)
    clipboardData.setData("text/plain", text)
    clipboardData.items.add(new File([new Uint8Array([137, 80, 78, 71])], "image.png", {type: "image/png"}))
    document.body.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}))
}"""
EXCEL_HTML = (
    '<html xmlns:x="urn:schemas-microsoft-com:office:excel"><head><meta name=ProgId content=Excel.Sheet>'
    "<style><!--.xl65 {{mso-number-format:Fixed;}}--></style></head><body><table border=0>"
    "<!--StartFragment--><col width=64 span=2>{}<!--EndFragment--></table></body></html>"
)
LIBREOFFICE_HTML = (
    '<!DOCTYPE html><html><head><meta name="generator" content="LibreOffice"/></head><body>'
    '<table cellspacing="0" border="0"><colgroup span="2" width="85"></colgroup>{}</table></body></html>'
)


@pytest.mark.parametrize(
    ("template", "line_end", "row_count"),
    [(EXCEL_HTML, "\r\n", 7), (LIBREOFFICE_HTML, "\n", 6)],
    ids=["Excel", "LibreOffice"],
)
def test_two_copied_columns_are_fitted_as_groups(shared_dashboard: Dashboard, template, line_end, row_count):
    digits = [(31, 12), (85, 67), (14, 93), (62, 41), (47, 28), (96, 55), (23, 79)][:row_count]
    rows = [("Kontrolle", "Behandelt"), *((f"10,{control}", f"15,{treated}") for control, treated in digits)]
    html = template.format("".join(f"<tr><td>{control}</td><td>{treated}</td></tr>" for control, treated in rows))
    shared_dashboard.page.evaluate(PASTE, ["".join("\t".join(row) + line_end for row in rows), html])
    shared_dashboard.wait_for_final_fit(f"n = {2 * row_count}")
    assert shared_dashboard.evaluate_on_figure("lower", "[...markers.y]") == pytest.approx([0, 5], abs=0.3)
