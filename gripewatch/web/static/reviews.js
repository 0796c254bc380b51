// Corrects a review in place, by a click or a key.
"use strict";

const adding = document.getElementById("adding");
let addingTo = null;

async function redraw(review) {
  const response = await fetch(review.dataset.page);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  const hadFocus = review.contains(document.activeElement); // else the reader has moved on
  for (const part of [".verdicts", ".review-text:not([data-cut])"]) review.querySelector(part)?.replaceWith(fresh.querySelector(part));
  if (hadFocus) review.focus({ preventScroll: true });
}

document.addEventListener("api:done", (event) => {
  const review = event.target.closest(".review");
  if (!review) return;
  event.preventDefault();
  redraw(review).catch(showFailure);
});

function offer(typed) {
  for (const choice of adding.querySelectorAll("button[value]")) {
    choice.hidden = choice.disabled = !choice.value.toLowerCase().includes(typed.toLowerCase());
  }
}

document.addEventListener("click", (event) => {
  if (event.target.matches("#adding .cancel")) adding.close("");
  if (!event.target.matches(".review .add")) return;
  addingTo = event.target.closest(".review");
  adding.returnValue = adding.querySelector("input").value = "";
  offer("");
  adding.showModal();
});

adding?.addEventListener("input", (event) => offer(event.target.value));
adding?.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("input")) return;
  event.preventDefault();
  adding.querySelector("button[value]:enabled")?.click();
});
adding?.addEventListener("close", () => {
  const review = addingTo;
  if (!adding.returnValue) return;
  const address = review.dataset.corrections + encodeURIComponent(adding.returnValue);
  api("PUT", address, { complains: true }).then(() => redraw(review)).catch(showFailure);
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select, dialog")) return;
  const reviews = [...document.querySelectorAll(".review")];
  const current = event.target.closest(".review");
  const step = { j: 1, k: -1 }[event.key];
  if (step) reviews[current ? reviews.indexOf(current) + step : 0]?.focus();
  // A key acts on the feature that the page is about, if the review has it, and else on the review's first.
  const buttons = [...(current?.querySelectorAll("[data-key]") ?? [])].filter((button) => button.dataset.key === event.key);
  const own = [...(current?.querySelectorAll(".chip") ?? [])].find((chip) => chip.dataset.feature === current.dataset.feature);
  const button = buttons.find((each) => !own || own.contains(each) || each.matches(".add"));
  if (!button) return;
  event.preventDefault();
  button.click();
});

// Empty fields would clutter an address that is meant to be shared.
document.getElementById("search")?.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
});
