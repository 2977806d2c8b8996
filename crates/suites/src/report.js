// Sends lines to the test's server. One request is under way at a time, so that they arrive in order.
/** @type {string[]} */
const unsentLines = [];
let isSending = false;

/** @param {string} line */
async function report(line) {
  unsentLines.push(line);
  if (isSending) return;
  isSending = true;
  while (unsentLines.length > 0) {
    await fetch("/report", { method: "POST", body: unsentLines.splice(0).join("\n") });
  }
  isSending = false;
}
