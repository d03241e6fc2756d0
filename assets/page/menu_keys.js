// Opens a focused Material menu on Enter, Space or an arrow key.
export function render() {
  document.addEventListener("keydown", (event) => {
    const [target] = event.composedPath()
    if (target.matches?.(".MuiSelect-select") && ["Enter", " ", "ArrowDown", "ArrowUp"].includes(event.key)) {
      event.preventDefault()
      target.click()
    }
  })
}
