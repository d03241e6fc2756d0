"""Detection of the header and the data lines of a text file.

`detection` splits the sampled rows into `blocks` and extracts the `header` of each, with the predicates in
`header_rows` and `numeric_header`. `aligned` first converts fixed-width columns to tab-separated ones. All numeric
thresholds in this package are empirical.
"""
