// Sends the file that file_queue.js holds, in chunks, each when the server requests it.
const CHUNK_BYTES = 2_000_000
const PROMPT_TEXT = "Drop a file, paste cells, or browse"

export function render({ model }) {
  const root = document.createElement("div")
  root.className = "root"
  root.innerHTML = `
    <label class="drop"><input type="file" class="visually-hidden" aria-label="Data file"><span>${PROMPT_TEXT}</span></label>
    <p class="caption muted"></p>`
  const [dropZone, input, prompt, caption] = [".drop", "input", "span", "p"].map((selector) => root.querySelector(selector))
  let file = null

  async function sendChunk(offset) {
    prompt.textContent = `Uploading: ${Math.round((100 * offset) / (file.size || 1))}%`
    try {
      const chunk = await file.slice(offset, offset + CHUNK_BYTES).arrayBuffer()
      model.send_msg({ name: file.name, size: file.size, offset, chunk })
    } catch {
      prompt.textContent = "That is not a readable file. Drop another."
      file = null
    }
  }

  function startPendingUpload() {
    if (!window.pendingFile || file) return
    if (!model.is_ready) return void (prompt.textContent = `Waiting to upload ${window.pendingFile.name}`)
    file = window.pendingFile
    window.pendingFile = null
    sendChunk(0)
  }

  model.on("msg:custom", ({ next_offset }) => {
    if (!file) return
    if (next_offset != null && !window.pendingFile) return sendChunk(next_offset)
    file = null
    input.value = ""
    prompt.textContent = PROMPT_TEXT
    startPendingUpload()
  })
  model.on("is_ready", startPendingUpload)
  window.addEventListener("file-queued", startPendingUpload)
  startPendingUpload()
  const updateCaption = () => { caption.textContent = model.caption }
  model.on("caption", updateCaption)
  updateCaption()

  input.addEventListener("change", () => window.queueFile(input.files[0]))
  document.addEventListener("dragover", () => dropZone.classList.add("is-dragged-over"))
  for (const type of ["dragleave", "drop"]) document.addEventListener(type, () => dropZone.classList.remove("is-dragged-over"))
  return root
}
