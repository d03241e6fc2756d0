// Holds the latest dropped, pasted or selected file in `pendingFile` until upload.js can send it.
window.queueFile = (file) => {
  if (!file || document.querySelector("dialog.connection-lock[open]")) return
  window.pendingFile = file
  window.dispatchEvent(new Event("file-queued"))
}
document.addEventListener("dragover", (event) => event.preventDefault())
document.addEventListener("drop", (event) => {
  event.preventDefault()
  window.queueFile(event.dataTransfer.files[0])
})
document.addEventListener("paste", (event) => {
  if (event.composedPath()[0].matches?.("textarea, input:is([type=text], [type=password], :not([type]))")) return
  const text = event.clipboardData.getData("text/plain")
  window.queueFile(text ? new File([text], "Pasted cells") : event.clipboardData.files[0])
})
