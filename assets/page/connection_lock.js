// Makes the page inert while the server is unreachable, and reloads it once a closed connection can be reopened.
// A connection can fail without closing, so each burst of input is followed by a ping.
const PING_DELAY_MS = 300 // after the last input, so that the edit is sent before the ping
const PING_TIMEOUT_MS = 8000
const RETRY_MS = 1500
const UNCONFIRMED_KEY = "steadfit-unconfirmed-input"
const STYLE = "padding: 16px 24px; border: 1px solid #d99a00; border-radius: 8px; font: 15px Roboto, sans-serif"

function showUnconfirmedInputWarning() {
  const warning = Object.assign(document.createElement("div"), { popover: "auto", role: "status" })
  warning.style = `${STYLE}; margin-bottom: 24px`
  warning.textContent = "The connection was lost during your last edit. Check that edit, and repeat it if it is missing."
  document.body.append(warning)
  warning.showPopover()
}

export function render({ model, view }) {
  const dialog = Object.assign(document.createElement("dialog"), { className: "connection-lock", closedBy: "none" })
  const message = Object.assign(document.createElement("div"), { role: "alert" })
  dialog.style = `${STYLE}; outline: 0`
  dialog.append(message)
  document.body.append(dialog)
  let inputCount = 0, confirmedCount = 0, hasUncommittedText = false, isClosed = false
  let pingTimer = null, timeoutTimer = null

  function lockPage() {
    message.textContent = "The connection was lost. The page is locked until the server answers."
    if (!dialog.open) dialog.showModal()
  }

  function sendPing() {
    if (isClosed) return
    model.send_msg({ input_count: inputCount })
    timeoutTimer ??= setTimeout(lockPage, PING_TIMEOUT_MS)
  }

  function recordInput(event) {
    if (dialog.open) return
    const isTyping = event.type === "input" && event.composedPath()[0].type === "text"
    if (isTyping || event.type === "focusout" || event.key === "Enter") hasUncommittedText = isTyping
    inputCount += 1
    clearTimeout(pingTimer)
    pingTimer = setTimeout(sendPing, PING_DELAY_MS)
  }

  async function reloadWhenReachable() {
    const response = await fetch("health", { cache: "no-store" }).catch(() => null)
    if (response?.ok) location.reload()
    else setTimeout(reloadWhenReachable, RETRY_MS)
  }

  for (const type of ["input", "click", "keydown", "focusout", "file-queued"]) {
    window.addEventListener(type, recordInput, { capture: true })
  }
  window.addEventListener("offline", () => {
    lockPage()
    sendPing() // a server on this computer still answers
  })
  dialog.addEventListener("cancel", (event) => event.preventDefault())
  model.on("msg:custom", ({ input_count }) => {
    confirmedCount = input_count
    clearTimeout(timeoutTimer)
    timeoutTimer = null
    if (!isClosed) dialog.close()
  })
  view.model.document.on_event("connection_lost", () => {
    if (isClosed) return
    isClosed = true
    dialog.classList.add("closed")
    const isUnconfirmed = confirmedCount < inputCount || hasUncommittedText
    lockPage()
    setTimeout(() => {
      // Not earlier: navigation also closes the connection, and then this timer does not fire.
      if (isUnconfirmed) sessionStorage.setItem(UNCONFIRMED_KEY, "true")
      reloadWhenReachable()
    }, RETRY_MS)
  })

  if (sessionStorage.getItem(UNCONFIRMED_KEY)) showUnconfirmedInputWarning()
  sessionStorage.removeItem(UNCONFIRMED_KEY)
}
