(cell) => {
  // The cell formatter of `PagedTable`. Tabulator inserts a returned string as HTML, so a value goes into a text node.
  const markup = cell.getData()[`${cell.getField()}_html`]
  if (markup !== undefined) return markup
  let value = cell.getValue() ?? ""
  if (typeof value === "number" && !Number.isInteger(value)) value = Number.isNaN(value) ? "" : Number(value.toPrecision(10))
  return document.createTextNode(value)
}
