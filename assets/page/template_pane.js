// Displays markup from the server by patching only the nodes that differ, which preserves focus, scrolling and typing.
const SLIDER_INTERVAL_MS = 50 // between messages from a moving slider
const SLIDER_GRACE_MS = 600 // for which a slider that was just moved ignores the server
const DIM_DELAY_MS = 250 // before an old result is dimmed, so that a quick fit does not flicker

// What the user entered is in no attribute, so equal markup does not show that it is up to date.
const containsInput = (element) => element.matches("input, select") || element.querySelector("input, select")

export function render({ model, view }) {
  const root = document.createElement("div")
  root.className = "root"
  let heldSlider = null, movedSlider = null, graceTimer = null, throttleTimer = null, dimTimer = null

  function patchChildren(parent, newParent) {
    const oldNodes = [...parent.childNodes], newNodes = [...newParent.childNodes]
    oldNodes.slice(newNodes.length).forEach((node) => node.remove())
    newNodes.forEach((newNode, index) => {
      const oldNode = oldNodes[index]
      if (!oldNode) parent.append(newNode)
      else if (oldNode.nodeName !== newNode.nodeName || oldNode.type !== newNode.type) oldNode.replaceWith(newNode)
      else if (newNode.nodeType !== Node.ELEMENT_NODE) oldNode.nodeValue = newNode.nodeValue
      else if (!oldNode.isEqualNode(newNode) || containsInput(newNode)) patchElement(oldNode, newNode)
    })
  }

  function patchElement(element, newElement) {
    const { value, checked } = newElement
    const isEditing = element.isTyping || element.selectionStart !== element.selectionEnd // a selection may be overtyped
    const isInUse = element.parentNode === (heldSlider ?? movedSlider)?.parentNode || (isEditing && element.matches(":focus"))
    for (const { name } of [...element.attributes]) {
      if (!newElement.hasAttribute(name)) element.removeAttribute(name)
    }
    for (const { name, value } of newElement.attributes) {
      if (element.getAttribute(name) !== value) element.setAttribute(name, value)
    }
    patchChildren(element, newElement)
    if (element.matches("input, select") && !isInUse) {
      if (element.value !== value) element.value = value
      element.checked = checked
    }
  }

  function showMarkup() {
    const template = document.createElement("template")
    const previousKey = root.querySelector("tr.selected")?.dataset.key
    template.innerHTML = model.markup
    patchChildren(root, template.content)
    const selectedRow = root.querySelector("tr.selected")
    if (selectedRow && selectedRow.dataset.key !== previousKey) selectedRow.scrollIntoView({ block: "nearest" })
  }

  function sendAction(element, live = false) {
    if (document.querySelector(".connection-lock.closed")) return // the lock takes the focus, which fires `change`
    const inputs = element.closest("[data-form]")?.querySelectorAll("input") ?? []
    model.send_msg({
      action: element.dataset.action,
      key: element.dataset.key ?? "",
      value: element.type === "checkbox" ? element.checked : (element.value ?? ""),
      values: [...inputs].map((input) => input.value),
      live,
    })
  }

  root.addEventListener("click", ({ target }) => {
    const element = target.closest("button[data-action], tr[data-action]")
    if (element) sendAction(element)
  })
  root.addEventListener("keydown", ({ target, key }) => {
    if (key === "Enter" && target.matches("input:not([data-action])")) {
      target.closest("[data-form]").querySelector("button").click()
    }
  })
  root.addEventListener("input", ({ target }) => {
    if (target.type !== "range") return void (target.isTyping = target.type === "text")
    movedSlider = target
    clearTimeout(graceTimer)
    graceTimer = setTimeout(() => { movedSlider = null; showMarkup() }, SLIDER_GRACE_MS)
    if (heldSlider && !throttleTimer) {
      target.wasDragged = true
      sendAction(target, true)
      const sentValue = target.value
      throttleTimer = setTimeout(() => {
        throttleTimer = null
        if (heldSlider && target.value !== sentValue) target.dispatchEvent(new Event("input", { bubbles: true }))
      }, SLIDER_INTERVAL_MS)
    }
  })
  root.addEventListener("change", ({ target }) => {
    if (!target.dataset.action) return
    target.isTyping = false
    if (target !== heldSlider) sendAction(target)
  })
  root.addEventListener("pointerdown", ({ target }) => {
    if (target.type !== "range") return
    heldSlider = target
    const listenerController = new AbortController()
    for (const type of ["pointerup", "pointercancel"]) {
      window.addEventListener(type, () => {
        listenerController.abort()
        heldSlider = null
        if (target.wasDragged) sendAction(target)
        target.wasDragged = false
      }, { signal: listenerController.signal })
    }
  })

  // A link cannot reach into another shadow root.
  window.addEventListener("skip-to-result", () => root.querySelector(".result-summary")?.focus())

  // Bokeh does not lay out a plot again when a sibling of its container changes height.
  if (model.resizes_plots) new ResizeObserver(() => requestAnimationFrame(() => view.invalidate_layout())).observe(root)

  model.on("markup", showMarkup)
  model.on("dims_results", () => {
    const setOpacity = (opacity) => document.documentElement.style.setProperty("--result-opacity", opacity)
    clearTimeout(dimTimer)
    if (model.dims_results) dimTimer = setTimeout(setOpacity, DIM_DELAY_MS, 0.45)
    else setOpacity(1)
  })
  showMarkup()
  return root
}
