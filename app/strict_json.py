"""JSON serialisation that conforms to RFC 8259."""

from typing import Any

from pydantic_core import to_json


def dump_strict_json(value: Any) -> bytes:
    """Serialise `value` as ASCII JSON, with null for NaN and the infinities, which JSON cannot represent."""
    return to_json(value, inf_nan_mode="null", ensure_ascii=True)
