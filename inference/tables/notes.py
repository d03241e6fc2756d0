"""Classification of the codes in `Table.notes`."""

# Notes with these codes mean that a fit may lack data or depend on an assumption, so its result repeats them.
WARNING_NOTE_CODES = frozenset(
    {"blocks", "summary-rows", "assumed-decimal", "numeric-header", "uneven-rows", "skipped-numbers", "kept-means"}
)
