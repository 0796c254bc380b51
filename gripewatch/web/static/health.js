"use strict";

for (const test of document.querySelectorAll("[data-channel-test]")) {
  test.addEventListener("api:done", (event) => {
    event.preventDefault();
    const status = test.querySelector("[role=status]");
    status.textContent = event.detail.sent ? "Sent." : `Failed: ${event.detail.error}`;
    status.className = `small ${event.detail.sent ? "good" : "bad"}`;
  });
}
