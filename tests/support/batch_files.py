"""Reading the output directory of a batch."""


def read_csv_bytes(directory):
    """Return the contents of summary.csv and points.csv."""
    return [(directory / name).read_bytes() for name in ("summary.csv", "points.csv")]


def read_all_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}
