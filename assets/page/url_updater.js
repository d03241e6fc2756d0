// Keeps the id of the tab's saved analysis or draft in its URL, so that a reload restores it.
export function render({ model }) {
  model.on("item_id", () => history.replaceState(null, "", model.item_id ? `?open=${model.item_id}` : "."))
}
