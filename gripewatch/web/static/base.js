// A form or button with data-api="METHOD /path" calls the JSON API, and shows its error.
//   The body is data-body (JSON), with a form's named fields and the pressed button's own name and value on top.
//   A field with data-json is parsed as JSON; a form with a file field is sent as multipart instead.
//   data-confirm asks first. On success, "api:done" bubbles with the answer as its detail; unless a listener
//   prevents the default, the page goes to data-then, or reloads.
"use strict";

async function api(method, path, body) {
  const headers = { "X-CSRF-Token": document.querySelector("meta[name=csrf]").content };
  if (body !== undefined && !(body instanceof FormData || body instanceof Blob)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(path, { method, headers, body }).catch(() => {
    throw new Error("gripewatch did not answer. Check your connection, and try again.");
  });
  const answer = await response.json().catch(() => null);
  if (!response.ok) throw new Error(answer?.error?.message ?? `The server answered ${response.status}.`);
  return answer;
}

function showFailure(error) {
  const box = document.getElementById("failure");
  box.textContent = error?.message ?? "";
  box.hidden = !error;
}

function fieldValue(field) {
  if (field.type === "checkbox") return field.checked;
  if (field.type === "number") return field.value === "" ? null : field.valueAsNumber;
  return "json" in field.dataset ? JSON.parse(field.value) : field.value;
}

function bodyOf(source, button) {
  if (source.querySelector("input[type=file]")) return new FormData(source, button);
  const fields = [...(source.elements ?? [])].filter(
    (field) => field.name && !field.disabled && (field.type !== "submit" || field === button) &&
      (field.type !== "radio" || field.checked),
  );
  if (!fields.length && !source.dataset.body) return undefined;
  const given = Object.fromEntries(fields.map((field) => [field.name, fieldValue(field)]));
  return { ...JSON.parse(source.dataset.body ?? "{}"), ...given };
}

async function call(source, button) {
  // A form's button may have its own address.
  const { api: target, confirm: question, then } = { ...source.dataset, ...button?.dataset };
  if (source.ariaBusy === "true" || (question && !confirm(question))) return;
  showFailure(null);
  source.ariaBusy = "true";
  try {
    const detail = await api(...target.split(" "), bodyOf(source, button));
    if (source.dispatchEvent(new CustomEvent("api:done", { bubbles: true, cancelable: true, detail }))) {
      if (then) location.assign(then);
      else location.reload();
    }
  } catch (error) {
    showFailure(error);
  } finally {
    source.ariaBusy = null;
  }
}

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.api) return;
  event.preventDefault();
  call(event.target, event.submitter);
});

document.addEventListener("click", (event) => {
  if (event.target.id === "failure") showFailure(null);
  const button = event.target.closest("button[data-api]");
  if (!button || (button.type === "submit" && button.form?.dataset.api)) return;
  event.preventDefault();
  call(button);
});

for (const time of document.querySelectorAll("time[data-local]")) {
  const at = new Date(time.dateTime);
  const year = at.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  time.textContent = at.toLocaleString("en-GB", { year, month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
  time.title = at.toString();
}
