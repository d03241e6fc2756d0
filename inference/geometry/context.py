"""The inputs of a data plot that are not options of the user; those are the fields of `Style`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from inference.geometry.drawing import Size
from inference.results.group_result import GroupResult
from inference.results.result import Result


@dataclass(frozen=True)
class PlotContext:
    size: Size = field(default_factory=Size)
    overlay_results: Mapping[str, Result] = field(default_factory=dict)  # other fits of the same data, by legend label
    selected_index: int | None = None  # of a row of `Result.points`

    def find_overlays(self, group: GroupResult) -> Iterator[tuple[int, str, GroupResult]]:
        """Yield the index, label and matching group of each overlay result that has a group named like `group`."""
        for index, (label, result) in enumerate(self.overlay_results.items()):
            yield from ((index, label, overlay) for overlay in result.groups if overlay.name == group.name)
