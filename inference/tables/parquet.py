"""Reading of Parquet files, whose schema supplies the column names and types."""

from dataclasses import replace

from inference.core.errors import InputError
from inference.options.dialect import Dialect
from inference.tables.dataframe import wrap_frame
from inference.tables.limits import MAX_BYTES, check_shape
from inference.tables.table import Table

_MAGIC_BYTES = b"PAR1"
_MAX_UNPACKED_BYTES = 5 * MAX_BYTES


def is_parquet(data: bytes) -> bool:
    """Return whether `data` is Parquet. Text can start with the gene name PAR1, but has no control bytes."""
    return data.startswith(_MAGIC_BYTES) and (data.endswith(b"\0" + _MAGIC_BYTES) or data[4:5] == b"\x15")


def read_parquet(data: bytes, dialect: Dialect) -> Table:
    """Read a Parquet file. Nested columns and an unnamed index are omitted; a named index becomes columns."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        metadata = file.metadata
        check_shape(metadata.num_rows, metadata.num_columns)
        row_groups = map(metadata.row_group, range(metadata.num_row_groups))
        if sum(row_group.total_byte_size for row_group in row_groups) > _MAX_UNPACKED_BYTES:
            raise InputError(
                f"The file unpacks to more than the limit of {_MAX_UNPACKED_BYTES // 1024**2:,} MB. "
                "Split it, or save only the columns that you need."
            )
        fields = [
            field
            for field in file.schema_arrow
            if not (pa.types.is_nested(field.type) or field.name.startswith("__index_level_"))
        ]
        # Text stays dictionary-encoded: decoding one long value that every row repeats could exhaust the memory.
        names = [field.name for field in fields]
        columns = pq.ParquetFile(pa.BufferReader(data), metadata=metadata, read_dictionary=names).read(names)
        output_fields = [
            field.with_type(pa.float64()) if pa.types.is_decimal(field.type) else field for field in columns.schema
        ]
        frame = columns.cast(pa.schema(output_fields)).to_pandas(ignore_metadata=True, date_as_object=False)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"The Parquet file cannot be read ({error}). Save or copy it again.") from None
    time_options = dialect.model_dump(include={"date_order", "clock", "time_unit"})
    return replace(wrap_frame(frame), dialect=Dialect(**time_options))
