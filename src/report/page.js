// Draws each canvas from its data-chart, and makes its dots, the copy buttons and printing work.
"use strict";

const ChartJs = /** @type {any} */ (window).Chart;

/** @typedef {[number, number, string?, string?]} Dot  The last two are its name and its defect. */
/** @typedef {{x: number, y: number, real?: number[], name?: string, defect?: string}} Point */
/** @typedef {{floor: number, rate: number, ceiling: number}} Budget  The rate is per input byte. */
/** @typedef {{label: string, steps: number[][]}} Band  Each step is time, least, median, most. */
/** @typedef {(value: number) => string} Format */

const PALETTE = ["#3b7ddd", "#e8821e", "#22a06b", "#c957c0", "#e0475b", "#12a5b8", "#97812c", "#8a8fa3"];

/** @param {string} name */
const colour = (name) => getComputedStyle(document.body).getPropertyValue("--" + name).trim();

/** @param {[number, string][]} units  Smallest first. @returns {Format} */
const formatIn = (units) => (value) => {
  const [size, name] = units.filter(([size], i) => i === 0 || value >= size).pop() || [1, ""];
  return `${Number((value / size).toPrecision(3))} ${name}`;
};
const bytes = formatIn(["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"].map((name, i) => [1024 ** i, name]));
const nanoseconds = formatIn([[1, "ns"], [1e3, "µs"], [1e6, "ms"], [1e9, "s"]]);
const milliseconds = formatIn([[1e3, "s"], [6e4, "min"], [36e5, "h"]]);

/** Its ticks are powers of `base`, and it reaches from below all values to above them.
 * @param {string} title @param {number[]} values @param {number} base @param {Format} format */
function logAxis(title, values, base, format) {
  const powers = values.map((value) => Math.log(Math.max(value, 1)) / Math.log(base));
  const low = Math.floor(powers.reduce((a, b) => Math.min(a, b)) - 0.05);
  const high = Math.ceil(powers.reduce((a, b) => Math.max(a, b)) + 0.05);
  const ticks = /** @type {{value: number}[]} */ ([]);
  for (let power = Math.max(low, 0); power <= high; power += Math.ceil((high - low) / 8))
    ticks.push({ value: base ** power });
  return {
    type: "logarithmic", min: base ** low, max: base ** high, title: { display: true, text: title },
    afterBuildTicks: (/** @type {{ticks: object[]}} */ axis) => { axis.ticks = ticks; },
    ticks: { callback: format, maxRotation: 0 },
  };
}

/** @param {Dot[]} dots @param {number} least */
const points = (dots, least) =>
  dots.map(([x, y, name, defect]) => ({ x: Math.max(x, Math.min(least, 1)), y: Math.max(y, least), real: [x, y], name, defect }));

/** A limit of none comes as 2^64, and has no line.
 * @param {Budget} budget @param {number} size */
function allowance({ floor, rate, ceiling }, size) {
  const allowed = Math.min(floor + rate * size, ceiling);
  return allowed < 2 ** 63 ? allowed : Infinity;
}

/** @param {{kind: string, within: Dot[], over: Dot[], hung?: Dot[], budget?: Budget, fit?: Dot[], fitLabel?: string}} data */
function costChart({ kind, within, over, hung = [], budget, fit = [], fitLabel }) {
  const isTime = kind === "time";
  const all = within.concat(over, hung, fit);
  // An input that broke one budget first may have broken the other too.
  const isAbove = (/** @type {Dot} */ dot) => budget && dot[1] > allowance(budget, dot[0]);
  const least = isTime ? 1000 : 1;
  const x = logAxis("Input size", all.map((dot) => dot[0]), 4, bytes);
  const line = Array.from({ length: 61 }, (_, i) => x.min * (x.max / x.min) ** (i / 60))
    .map((size) => ({ x: size, y: budget ? allowance(budget, size) : Infinity }))
    .filter((point) => Number.isFinite(point.y));
  const y = logAxis(isTime ? "Time" : "Bytes", all.map((dot) => Math.max(dot[1], least)).concat(line.map((point) => point.y)),
    isTime ? 10 : 4, isTime ? nanoseconds : bytes);
  return { x, y, datasets: [
    { label: "Over budget", borderWidth: 0, data: points(over.concat(within.filter(isAbove)), least), backgroundColor: colour("bad"), pointStyle: "triangle", pointRadius: 5 },
    { label: "Hung, with little CPU time", borderWidth: 0, data: points(hung, least), backgroundColor: colour("bad"), pointStyle: "rect", pointRadius: 5 },
    { label: "Within budget", borderWidth: 0, data: points(within.filter((dot) => !isAbove(dot)), least), backgroundColor: colour("dot") + "99", pointRadius: 2.5 },
    { label: fitLabel, data: points(fit, least), showLine: true, pointRadius: 0, borderColor: colour("bad"), borderWidth: 1.5, pointStyle: "line" },
    { label: "Budget", data: line, showLine: true, pointRadius: 0, borderColor: colour("text"), borderWidth: 1.5, borderDash: [6, 4], pointStyle: "line" },
  ] };
}

/** @param {number} end */
const coverageAxes = (end) => ({
  x: { min: 0, max: end, title: { display: true, text: "Time" }, ticks: { callback: milliseconds, maxTicksLimit: 9, includeBounds: false } },
  y: { beginAtZero: true, grace: "5%", title: { display: true, text: "Branches" }, ticks: { callback: String, precision: 0 } },
});

/** @param {{curve: Dot[], marks: Dot[]}} data */
function coverageChart({ curve, marks }) {
  return { ...coverageAxes(Math.max(...curve.concat(marks).map((dot) => dot[0]))), datasets: [
    { label: "A defect's first find", data: points(marks, 0), backgroundColor: colour("bad"), pointStyle: "triangle", pointRadius: 7, clip: 10 },
    { label: "Coverage", data: points(curve, 0), showLine: true, stepped: true, pointRadius: 0, borderColor: colour("dot"), borderWidth: 2, pointStyle: "line" },
  ] };
}

/** @param {{bands: Band[]}} data */
function bandChart({ bands }) {
  const datasets = bands.flatMap(({ label, steps }, i) => {
    const tint = PALETTE[i % PALETTE.length];
    const curve = (/** @type {number} */ column) => ({ data: steps.map((step) => ({ x: step[0], y: step[column] })), showLine: true, pointRadius: 0 });
    return [
      { ...curve(2), label, borderColor: tint, backgroundColor: tint, borderWidth: 2 },
      { ...curve(1), borderWidth: 0 },
      { ...curve(3), borderWidth: 0, fill: "-1", backgroundColor: tint + "28" },
    ];
  });
  return { ...coverageAxes(bands[0].steps[bands[0].steps.length - 1][0]), datasets };
}

/** @param {HTMLButtonElement} button */
function makeCopy(button) {
  button.hidden = false;
  button.textContent = "Copy";
  button.onclick = () => {
    const selection = getSelection();
    if (selection) selection.selectAllChildren(button.previousElementSibling || button);
    button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl-C";
  };
}

/** Shows a dot's whole name under its chart, with a link to its defect.
 * @param {HTMLCanvasElement} canvas @param {Point} point */
function pick(canvas, { name, defect }) {
  const figure = canvas.closest("figure");
  if (!figure || !name) return;
  const line = figure.querySelector("p") || figure.appendChild(document.createElement("p"));
  const button = document.createElement("button");
  line.className = "replay";
  line.replaceChildren(Object.assign(document.createElement("code"), { textContent: name }), button);
  makeCopy(button);
  if (defect && document.getElementById("d-" + defect))
    line.append(Object.assign(document.createElement("a"), { href: "#d-" + defect, textContent: "Its defect" }));
}

/** @param {HTMLCanvasElement} canvas */
function draw(canvas) {
  const data = JSON.parse(canvas.dataset.chart || "");
  const { x, y, datasets } = (data.kind === "bands" ? bandChart : data.kind === "coverage" ? coverageChart : costChart)(data);
  // A tooltip may take half of the chart's width, at about 8 pixels a letter.
  const label = (/** @type {{raw: Point}} */ { raw }) => {
    const [across, up] = raw.real || [raw.x, raw.y];
    const room = Math.max(Math.floor(canvas.clientWidth / 16), 10);
    const name = raw.name && raw.name.length > room ? "…" + raw.name.slice(-room) : raw.name;
    return [...(name ? [name] : []), `${x.ticks.callback(across)}, ${y.ticks.callback(up)}`];
  };
  const onClick = (/** @type {Event} */ _, /** @type {{datasetIndex: number, index: number}[]} */ hits) =>
    hits.length && pick(canvas, datasets[hits[0].datasetIndex].data[hits[0].index]);
  const filter = (/** @type {{text?: string, datasetIndex: number}} */ item) => item.text && datasets[item.datasetIndex].data.length;
  const earlier = ChartJs.getChart(canvas);
  if (earlier) earlier.destroy();
  new ChartJs(canvas, {
    type: "scatter", data: { datasets },
    options: {
      animation: false, maintainAspectRatio: false, scales: { x, y }, onClick, interaction: { mode: "nearest", intersect: false },
      plugins: { tooltip: { callbacks: { label }, filter: (/** @type {object} */ _, /** @type {number} */ i) => !i }, legend: { align: "end", onClick: null, labels: { usePointStyle: true, boxHeight: 7, filter } } },
    },
  });
}

function drawAll() {
  ChartJs.defaults.color = colour("quiet");
  ChartJs.defaults.borderColor = colour("line");
  ChartJs.defaults.font.family = getComputedStyle(document.body).fontFamily;
  document.querySelectorAll("canvas").forEach(draw);
}

document.documentElement.classList.add("drawn");
drawAll();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);

document.querySelectorAll("button").forEach(makeCopy);

// On a narrow screen each row is a block, and each cell names its column.
for (const table of document.querySelectorAll("table")) {
  const heads = [...table.rows[0].cells].flatMap((cell) => Array(cell.colSpan).fill(cell.textContent));
  for (const row of [...table.rows].slice(1))
    [...row.cells].forEach((cell, i) => { cell.dataset.head = heads[i].trim(); });
}

// A link may lead to a card that is folded away.
addEventListener("hashchange", () => {
  const fold = document.getElementById(location.hash.slice(1))?.closest("details");
  if (fold) fold.open = true;
});

// Paper gets light colours and every section but the licence. The charts are drawn at its width.
let folded = /** @type {HTMLDetailsElement[]} */ ([]);
/** @param {boolean} isPrinting */
function setPrinting(isPrinting) {
  if (isPrinting) folded = [...document.querySelectorAll("details")].filter((fold) => !fold.open && !fold.closest("footer"));
  for (const fold of folded) fold.open = isPrinting;
  document.documentElement.classList.toggle("printing", isPrinting);
  drawAll();
}
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
