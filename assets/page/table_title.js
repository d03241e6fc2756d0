(cell, { label }) => {
  // The title formatter of `PagedTable`. The title is already escaped. A button makes sorting work from the keyboard.
  const table = cell.getTable().element
  table.ariaLabel = label
  return table.matches(".clickable") ? `<button>${cell.getValue()}</button>` : cell.getValue()
}
