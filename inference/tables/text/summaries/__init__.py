"""Detection of summary statistics among the data, such as a Mean row, by recomputing them.

`labelled` finds them by their label and `footers` by their position. `statistics` has the keywords and formulas.
"""
