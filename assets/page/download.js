// Requests a file from the server chunk by chunk, and saves it.
const REVOKE_DELAY_MS = 60_000 // for the browser to finish saving

export function render({ model }) {
  let fileName = "", chunks = [], transferId = 0

  function saveFile() {
    const link = document.createElement("a")
    link.href = URL.createObjectURL(new Blob(chunks, { type: "application/zip" }))
    link.download = fileName
    link.click()
    setTimeout(() => URL.revokeObjectURL(link.href), REVOKE_DELAY_MS)
    chunks = []
  }

  model.on("msg:custom", (message) => {
    if (message.file_name) [fileName, chunks, transferId] = [message.file_name, [], message.transfer_id]
    else if (message.chunk) chunks.push(message.chunk)
    else return saveFile()
    model.send_msg({ transfer_id: transferId })
  })
  return document.createElement("span")
}
