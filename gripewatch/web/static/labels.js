// The label set's editor. Only what has been previewed can be applied.
"use strict";

const editor = document.getElementById("editor");
const list = document.getElementById("features");
const preview = document.getElementById("preview");
const discoveries = document.getElementById("discoveries");
let previewed = null;
let unsaved = false;

// Strings become text nodes, so a review is never read as markup.
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const example = (kind, mark, text) => element("p", `example review-text ${kind}`, mark, element("bdi", "", text));

function features() {
  const field = (row, name) => row.querySelector(`[name=${name}]`).value.trim();
  const names = [...list.children].map((row) => field(row, "name"));
  return [...list.children].map((row, at) => {
    const was = row.dataset.name === names[at] ? row.dataset.was : row.dataset.name;
    return {
      name: names[at],
      definition: field(row, "definition"),
      runbook: field(row, "runbook") || null,
      was: was && !names.includes(was) ? was : null,
    };
  });
}

function changed() {
  unsaved = preview.hidden = true;
}

function addFeature(name, definition) {
  list.append(document.getElementById("new-feature").content.cloneNode(true));
  const [nameField, definitionField] = list.lastElementChild.querySelectorAll("input");
  [nameField.value, definitionField.value] = [name, definition];
  nameField.focus();
  changed();
}

async function whileBusy(button, work) {
  if (button.ariaBusy === "true") return;
  showFailure(null);
  button.ariaBusy = "true";
  await work().catch(showFailure);
  button.ariaBusy = null;
}

function reveal(section, children) {
  section.querySelector("[data-slot]").replaceChildren(...children);
  section.hidden = false;
  section.focus();
}

function describe(result) {
  const parts = [element("p", "", result.changes.join("; ") || "No name or definition changes, so no review moves.")];
  parts.push(...result.warnings.map((text) => element("p", "message warn", text)));
  if (!result.reviews) return parts;
  const page = (verb) => (each) =>
    element("li", "", `${verb}: ${new Date(each.at).toLocaleDateString("en-GB", { dateStyle: "medium" })}, ${each.features.join(", ")}`);
  const { pages_appearing: appearing, pages_vanishing: vanishing } = result;
  parts.push(
    element("h3", "", `${count(appearing.length, "past page")} would appear, ${vanishing.length} vanish and ${result.pages_kept} stay`),
    element("ul", "plain", ...appearing.map(page("Appears")), ...vanishing.map(page("Vanishes"))),
    element("h3", "", `${count(result.moved_reviews, "review")} of the newest ${result.reviews.toLocaleString("en")} would move`),
  );
  for (const [at, move] of result.moves.entries()) {
    const heading = ` has ${count(move.before, "complaint")}: ${move.gained} would join, ${move.lost} leave`;
    const examples = [
      ...move.gained_examples.map((text) => example("gained", "Joins: ", text)),
      ...move.lost_examples.map((text) => example("lost", "Leaves: ", text)),
    ];
    const summary = element("summary", "", element("b", "", element("bdi", "", move.feature)), heading);
    parts.push(Object.assign(element("details", "", summary, element("div", "stack tight", ...examples)), { open: at === 0 }));
  }
  return parts;
}

function proposal(found) {
  const accept = element("button", "small", "Accept");
  const card = element(
    "div",
    "stack tight",
    element("div", "row spread", element("h3", "", found.name), accept),
    element("p", "muted", `${found.definition} (${count(found.reviews, "review")})`),
    ...found.examples.map((text) => example("", "", text)),
  );
  accept.addEventListener("click", () => {
    addFeature(found.name, found.definition);
    card.remove();
  });
  return card;
}

editor.addEventListener("input", changed);
editor.addEventListener("submit", (event) => {
  event.preventDefault();
  whileBusy(event.submitter, async () => {
    const draft = features();
    const result = await api("POST", `${editor.dataset.address}/preview`, { features: draft });
    if (JSON.stringify(draft) !== JSON.stringify(features())) return; // edited in the meantime
    previewed = draft;
    reveal(preview, describe(result));
  });
});
list.addEventListener("click", ({ target }) => {
  if (!("remove" in target.dataset)) return;
  target.closest("li").remove();
  changed();
});
document.getElementById("add").addEventListener("click", () => addFeature("", ""));
document.getElementById("discover").addEventListener("click", ({ target }) =>
  whileBusy(target, async () => {
    const found = await api("POST", target.dataset.address);
    reveal(discoveries, found.features.length ? found.features.map(proposal) : ["No group of them stands out."]);
  }),
);
document.getElementById("apply").addEventListener("click", ({ target }) =>
  whileBusy(target, async () => {
    await api("PUT", editor.dataset.address, { features: previewed, based_on: Number(editor.dataset.version) });
    unsaved = false;
    location.reload();
  }),
);
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
