// Draws each [data-chart] with uPlot: bars of complaints, what was expected, the onset and releases.
"use strict";

const DAY = 86400;
const CLOCK = { hour: "2-digit", minute: "2-digit" };
const darkness = matchMedia("(prefers-color-scheme: dark)");
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const secondsOf = (time) => Date.parse(time) / 1000;

function timeText(seconds, step, withHour) {
  // Whole days are counted in UTC, so they are named in it too.
  const day = { day: "numeric", month: "short", ...(step >= DAY && { timeZone: "UTC" }) };
  const more = step < DAY ? withHour && CLOCK : step > DAY && { year: "numeric" };
  return new Date(seconds * 1000).toLocaleString("en-GB", { ...day, ...more });
}

function tickText(seconds, step) {
  const at = new Date(seconds * 1000);
  return step < DAY && at.getHours() ? at.toLocaleString("en-GB", CLOCK) : timeText(seconds, step, false);
}

function drawMarks(plot, marks) {
  const { ctx, bbox } = plot;
  const unit = uPlot.pxRatio;
  ctx.save();
  ctx.font = `600 ${11 * unit}px ${getComputedStyle(plot.root).fontFamily}`;
  ctx.textBaseline = "top";
  ctx.textAlign = "right";
  ctx.lineWidth = unit;
  marks.forEach(({ at, text, tone }, index) => {
    const x = Math.round(plot.valToPos(at, "x", true));
    const y = bbox.top - 14 * unit * (marks.length - index);
    ctx.strokeStyle = ctx.fillStyle = colour(tone);
    ctx.setLineDash([3 * unit, 3 * unit]);
    ctx.beginPath();
    ctx.moveTo(x, y);
    ctx.lineTo(x, bbox.top + bbox.height);
    ctx.stroke();
    const width = ctx.measureText(text).width + 8 * unit;
    ctx.fillText(text, x - 4 * unit + (x < width ? width : 0), y);
  });
  ctx.restore();
}

function shadeUnknown(plot, from) {
  const { ctx, bbox } = plot;
  const x = Math.max(plot.valToPos(from, "x", true), bbox.left);
  ctx.fillStyle = colour("warn-soft");
  ctx.fillRect(x, bbox.top, Math.max(bbox.left + bbox.width - x, 0), bbox.height);
}

function draw(box) {
  const chart = JSON.parse(box.dataset.chart);
  const step = chart.step_seconds;
  const starts = chart.starts.map(secondsOf);
  const [first, end] = [starts[0], starts.at(-1) + step];
  const onset = chart.onset ? secondsOf(chart.onset) : Infinity;
  const marks = (chart.releases ?? []).map(({ at, version }) => ({ at: secondsOf(at), text: version.slice(0, 24), tone: "accent" }));
  if (chart.onset) marks.push({ at: onset, text: "Onset", tone: "bad" });
  const knownUntil = chart.data_until ? secondsOf(chart.data_until) : Infinity;
  const isPartlyUnknown = knownUntil < end - 2 * step;
  if (isPartlyUnknown) marks.push({ at: Math.max(knownUntil, first), text: "Data ends", tone: "warn" });
  marks.sort((a, b) => b.at - a.at); // so that no line crosses a label

  const tones = starts.map((start) => colour(start + step > onset ? "bad" : chart.onset ? "edge" : "accent"));
  const bars = uPlot.paths.bars({ size: [0.8, 60], disp: { fill: { unit: 3, values: () => tones }, stroke: { unit: 3, values: () => tones } } });
  const axis = { stroke: colour("muted"), font: `11px ${getComputedStyle(box).fontFamily}`, ticks: { show: false } };
  const shown = (_, value) => value?.toLocaleString("en-GB") ?? "";
  const other = chart.expected
    ? { label: "Expected", value: shown, stroke: colour("text"), width: 1.5, points: { show: false } }
    : { label: "Reviews", value: shown, class: "pointed-only", scale: "reviews", paths: () => null, points: { show: false } };
  const options = {
    width: box.clientWidth,
    height: box.clientWidth < 500 ? 190 : 250,
    padding: [6 + 14 * marks.length, step > DAY ? 30 : 16, 0, 0],
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    tzDate: (seconds) => (step >= DAY ? uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC") : new Date(seconds * 1000)),
    scales: { x: { range: [first, end] }, y: { range: (_, low, high) => [0, Math.max(high * 1.05, 2)] } },
    axes: [
      {
        ...axis, size: 24, space: step > DAY ? 100 : 80, grid: { show: false },
        incrs: [0.25, 0.5, 1, 2, 7, 14, 30, 90, 180, 365, 730, 3650].map((days) => days * DAY).filter((each) => each >= step),
        values: (_, ticks) => ticks.map((tick) => tickText(tick, step)),
      },
      {
        ...axis, grid: { stroke: colour("line"), width: 1 },
        size: (_, values) => 14 + 7 * Math.max(1, ...(values ?? []).map((value) => value.length)),
        incrs: [0, 1, 2, 3, 4, 5, 6].flatMap((power) => [1, 2, 5].map((digit) => digit * 10 ** power)),
      },
    ],
    series: [
      { label: "From", class: "pointed-only", value: (_, middle) => (middle ? timeText(middle - step / 2, step, true) : "") },
      { label: chart.expected ? "Observed" : "Complaints", value: shown, fill: tones.at(-1), stroke: tones.at(-1), width: 0, paths: bars, points: { show: false } },
      other,
    ],
    hooks: {
      drawClear: [(plot) => isPartlyUnknown && shadeUnknown(plot, knownUntil)],
      draw: [(plot) => drawMarks(plot, marks)],
    },
  };
  box.plot?.destroy();
  box.plot = new uPlot(options, [starts.map((start) => start + step / 2), chart.observed, chart.expected ?? chart.reviews], box);
}

for (const box of document.querySelectorAll("[data-chart]")) {
  draw(box);
  new ResizeObserver(() => box.clientWidth !== box.plot.width && requestAnimationFrame(() => draw(box))).observe(box);
  darkness.addEventListener("change", () => draw(box));
}
