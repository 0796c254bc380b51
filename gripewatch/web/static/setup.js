"use strict";

const starter = document.querySelector("select[name=starter]");
if (starter) {
  const describe = () => {
    document.getElementById("starter-features").textContent = starter.selectedOptions[0].dataset.features;
  };
  starter.addEventListener("change", describe);
  describe();
}

for (const form of document.querySelectorAll("form[data-upload]")) {
  const { file, name } = form.elements;
  file.addEventListener("change", () => {
    const [chosen] = file.files;
    const tooLarge = chosen?.size > Number(file.dataset.maxBytes);
    file.setCustomValidity(tooLarge ? "This file is too large to upload. Gzip it, or use `gripewatch import`." : "");
    if (chosen && name && !name.value) name.value = chosen.name.split(".")[0].replace(/^[^\p{L}\p{N}]+|[?#%]/gu, "");
  });
  form.addEventListener("api:done", (event) => {
    event.preventDefault();
    const { app, tally, refused, refusals } = event.detail;
    const next = `${form.dataset.upload}/${encodeURIComponent(app)}/backtest`;
    if (!refused) return location.assign(next);
    const outcome = form.querySelector("[data-outcome]");
    const stored = Object.values(tally).reduce((sum, count) => sum + count);
    outcome.querySelector("p").textContent = `Stored: ${stored}. Refused: ${refused}.`;
    const item = ({ place, cause }) => Object.assign(document.createElement("li"), { textContent: `${place}: ${cause}` });
    outcome.querySelector("ul").replaceChildren(...refusals.map(item));
    outcome.querySelector("a").href = next;
    outcome.hidden = false;
    outcome.scrollIntoView();
  });
}

// While a backtest waits, its progress follows the server; the page reloads once it is over.
const pending = document.querySelector("[data-pending]");
async function follow() {
  const report = await api("GET", pending.dataset.pending).catch(showFailure);
  if (report && !["scoring", "replaying"].includes(report.state)) return location.reload();
  if (report) {
    showFailure(null);
    const bar = pending.querySelector("progress");
    const all = report.scored + report.waiting;
    const isScoring = report.state === "scoring";
    if (isScoring) bar.value = report.scored / Math.max(all, 1);
    else bar.removeAttribute("value");
    pending.querySelector("h2").textContent = isScoring
      ? `Scoring: ${report.scored.toLocaleString("en")} of ${all.toLocaleString("en")} reviews`
      : "Replaying the history";
  }
  setTimeout(follow, 1000);
}
if (pending) follow();
