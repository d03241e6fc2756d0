"""The reader of delimited and fixed-width text. Workbook sheets are converted to text and read by it too.

`reader.read_text` runs these stages:

1. `lines` indexes the lines, and `separator` detects the cell separator.
2. `layout` locates the header and the data lines from a sample of `rows`.
3. `decimal_mark` detects the number format, and `columns` parses the data lines.
4. `summaries` finds means and other statistics among the data, which are removed.
5. `replicates` finds columns that share a name, and `notes` reports what was skipped or assumed.

`decoding` runs before these stages and `reshape` after them.
"""
