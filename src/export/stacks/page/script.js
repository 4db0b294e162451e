"use strict";

const ROW_HEIGHT = 20;
const PADDING = 5;
const NARROWEST = 0.25;
const NARROWEST_ROUNDED = 12;
const NARROWEST_LABELLED = 30;

const element = (id) => document.getElementById(id);
const [view, canvas, searchField, tooltip] = ["view", "graph", "search", "tooltip"].map(element);
const data = JSON.parse(element("data").textContent);
const boxes = readBoxes();
const root = boxes[0];
const state = { zoomed: root, chosen: root, hovered: null, isMatch: null };
// What was last laid out, by depth.
let rows = [];

// Each box comes before its callees.
function readBoxes() {
  const frames = data.frames.map(([name, short, bare, opacity], index) =>
    ({ index, name, short, bare, opacity: opacity / 100 }));
  const path = [];
  return data.boxes.depth.map((depth, index) => {
    const [width, weights, colour, veil, hasThinCallees, tooltipRows] = data.figures[data.boxes.figures[index]];
    const parent = path[depth - 1];
    const before = parent?.children.at(-1);
    const offset = before ? before.offset + before.width : parent?.offset ?? 0;
    const frame = frames[data.boxes.frame[index]];
    path[depth] = {
      frame, depth, offset, width, weights, colour, hasThinCallees, tooltipRows, parent,
      veil: veil / 100, children: [], matched: 0,
    };
    parent?.children.push(path[depth]);
    return path[depth];
  });
}

// Drawing

function layOut() {
  const { zoomed } = state;
  const { clientWidth } = canvas;
  const scale = clientWidth / zoomed.width;
  rows = [];
  for (let box = zoomed.parent; box; box = box.parent) rows[box.depth] = [{ box, x: 0, width: clientWidth }];
  for (let row = root.width ? [zoomed] : []; row.length; ) {
    rows.push(row.map((box) => ({ box, x: (box.offset - zoomed.offset) * scale, width: box.width * scale })));
    row = row.flatMap((box) => box.children).filter((box) => box.width * scale >= NARROWEST);
  }
  element("extent").style.height = `${rows.length * ROW_HEIGHT + PADDING}px`;
  element("reset").disabled = zoomed === root;
}

// The canvas is only as tall as the view, since browsers refuse very large ones.
function draw() {
  const height = Math.min(view.clientHeight, rows.length * ROW_HEIGHT);
  canvas.style.height = `${height}px`;
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext("2d");
  const style = getComputedStyle(document.body);
  const colours = {};
  const colour = (name) => (colours[name] ??= style.getPropertyValue(`--${name}`));
  const scroll = scrolled();
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.translate(0, -snap(scroll));
  pen.font = `12px ${style.fontFamily}`;
  const visible = rows.slice(Math.floor(scroll / ROW_HEIGHT), Math.ceil((scroll + height) / ROW_HEIGHT));
  for (const row of visible) row.forEach((place) => drawBox(pen, colour, place));
  const { box, x, width } = state.chosen !== state.zoomed && placeOf(state.chosen) || {};
  if (box) {
    Object.assign(pen, { globalAlpha: 1, lineWidth: 2, strokeStyle: colour("text") });
    pen.strokeRect(snap(x) + 1, box.depth * ROW_HEIGHT + 1, Math.max(snap(width) - 3, 1), ROW_HEIGHT - 3);
  }
  const { frame, tooltipRows } = state.hovered ?? state.chosen;
  element("status").textContent = [frame.name, ...tooltipRows.map((row) => data.rows[row].join(": "))].join("\u2003");
}

function drawBox(pen, colour, { box, x, width }) {
  const isDimmed = state.isMatch ? !state.isMatch[box.frame.index] : box.depth < state.zoomed.depth;
  const [left, top, height] = [snap(x), box.depth * ROW_HEIGHT, ROW_HEIGHT - 1];
  const least = state.isMatch && !isDimmed ? 1 : 0;
  const inner = Math.max(snap(x + width) - left - (width >= 3 ? 1 : 0), least);
  const fill = (name, alpha) => {
    Object.assign(pen, { fillStyle: colour(name), globalAlpha: alpha });
    pen.beginPath();
    pen.roundRect(left, top, inner, height, width >= NARROWEST_ROUNDED ? 2 : 0);
    pen.fill();
  };
  fill(box.colour, isDimmed ? 0.24 : box.frame.opacity);
  if (box.veil && !isDimmed) fill("noise", box.veil);
  if (box.frame === state.hovered?.frame) fill("text", isDimmed ? 0.08 : 0.14);
  pen.globalAlpha = 1;
  // Matches may be too deep or thin to see, so their callers are underlined in proportion.
  if (state.isMatch && isDimmed) {
    pen.fillStyle = colour("accent");
    pen.fillRect(left, top + height - 2, (inner * box.matched) / box.width, 2);
  }
  if (width >= NARROWEST_LABELLED) {
    pen.fillStyle = colour(isDimmed ? "weak" : "box-text");
    pen.fillText(fitted(pen, box.frame, inner - PADDING - 2), left + PADDING, top + 14);
  }
}

// The label includes the class if there is room.
function fitted(pen, { short, bare }, room) {
  const fits = (text) => pen.measureText(text).width <= room;
  const whole = [short, bare].find(fits);
  if (whole !== undefined) return whole;
  const letters = [...bare].slice(0, room / 4);
  while (letters.length && !fits(`${letters.join("")}…`)) letters.pop();
  return `${letters.join("")}…`;
}

function snap(x) {
  return Math.round(x * devicePixelRatio) / devicePixelRatio;
}

function scrolled() {
  return canvas.getBoundingClientRect().top - element("extent").getBoundingClientRect().top;
}

function placeOf(box) {
  return rows[box.depth]?.find((place) => place.box === box);
}

function boxAt({ offsetX, offsetY }) {
  const row = rows[Math.floor((offsetY + scrolled()) / ROW_HEIGHT)];
  return row?.find(({ x, width }) => x <= offsetX && offsetX < x + width)?.box ?? null;
}

function hover(box, pointer) {
  state.hovered = box;
  tooltip.hidden = !box;
  canvas.style.cursor = box ? "pointer" : "";
  draw();
  if (!box) return;
  const make = (tag, ...content) => {
    const made = document.createElement(tag);
    made.append(...content);
    return made;
  };
  const { name, short } = box.frame;
  const figures = box.tooltipRows.flatMap((row) => [make("dt", data.rows[row][0]), make("dd", data.rows[row][1])]);
  tooltip.replaceChildren(make("b", short), make("p", name === short ? "" : name), make("dl", ...figures));
  const beside = (at, size, room) => `${Math.max(0, at + 14 + size > room ? at - 14 - size : at + 14)}px`;
  tooltip.style.left = beside(pointer.clientX, tooltip.offsetWidth, innerWidth);
  tooltip.style.top = beside(pointer.clientY, tooltip.offsetHeight, innerHeight);
}

// Moving about

function zoom(box) {
  state.zoomed = box;
  layOut();
  choose(box);
}

function choose(box) {
  if (!box) return;
  if (root.width && !placeOf(box)) return zoom(box);
  state.chosen = box;
  const top = box.depth * ROW_HEIGHT;
  if (top < view.scrollTop || top + ROW_HEIGHT > view.scrollTop + view.clientHeight) {
    view.scrollTop = top - view.clientHeight / 2;
  }
  hover(null);
}

function neighbour(step) {
  const row = rows[state.chosen.depth] ?? [];
  return row[row.indexOf(placeOf(state.chosen)) + step]?.box;
}

function widestFirst(some) {
  return some.sort((a, b) => b.width - a.width);
}

// Searching

// The text is a regular expression or plain text. Case is ignored unless it has capitals.
function matcher(text) {
  const ignoresCase = text === text.toLowerCase();
  const contains = (name) => (ignoresCase ? name.toLowerCase() : name).includes(text);
  let pattern;
  try {
    pattern = new RegExp(text, ignoresCase ? "i" : "");
  } catch {
    return contains;
  }
  // Parameters count only when asked for, or a class would match all that takes it.
  const searched = (name) => (text.includes("(") ? name : name.replace(/\([^()]*\)(?=(:\d+)?$)/, ""));
  return (name) => pattern.test(searched(name)) || contains(searched(name));
}

function search() {
  const text = searchField.value;
  const matches = matcher(text);
  state.isMatch = text ? data.frames.map(([name], index) => index !== root.frame.index && matches(name)) : null;
  element("matched").textContent = text ? describeMatches() : "";
  for (const box of text ? [...boxes].reverse() : []) {
    box.matched = state.isMatch[box.frame.index] ? box.width : sum(box.children.map((child) => child.matched));
  }
  draw();
}

function describeMatches() {
  if (!state.isMatch.includes(true)) return "No match";
  const [outermost, unmatched] = [[], []];
  for (const open = [root]; open.length; ) {
    const box = open.pop();
    const isMatch = state.isMatch[box.frame.index];
    (isMatch ? outermost : unmatched).push(box);
    if (!isMatch) box.children.forEach((child) => open.push(child));
  }
  const shares = root.weights.map((whole, side) => {
    const weigh = (some) => sum(some.map((box) => box.weights[side]));
    // Where boxes are left out, each frame's total is known, but not how far the totals overlap.
    const totals = (data.frameTotals ?? []).filter((_, frame) => state.isMatch[frame]).map((it) => it[side]);
    const unseen = unmatched.filter((box) => box.hasThinCallees).map((box) => weigh([box]) - weigh(box.children));
    const least = totals.reduce((a, b) => Math.max(a, b), weigh(outermost));
    const most = Math.max(least, Math.min(sum(totals), weigh(outermost) + sum(unseen)));
    return [...new Set([least, most].map((weight) => percent(weight / (whole || 1))))].join(" to ");
  });
  return shares.length === 1 ? `${shares[0]} matched` : `${shares[1]} matched, ${shares[0]} in the baseline`;
}

// Goes through the matching boxes, widest first.
function chooseMatch(step) {
  const found = widestFirst(boxes.filter((box) => state.isMatch?.[box.frame.index]));
  const at = found.indexOf(state.chosen);
  const next = found.at(at < 0 ? Math.min(step, 0) : (at + step) % found.length);
  if (next && !placeOf(next)) zoom(root);
  choose(next);
}

function sum(numbers) {
  return numbers.reduce((a, b) => a + b, 0);
}

// Never rounds something to nothing, or a part to the whole.
function percent(fraction) {
  if (fraction <= 0 || fraction >= 1) return fraction <= 0 ? "0%" : "100%";
  return fraction < 0.0005 ? "<0.1%" : fraction >= 0.9995 ? ">99.9%" : `${(fraction * 100).toFixed(1)}%`;
}

// Input

function setDark(isDark) {
  document.documentElement.classList.toggle("dark", isDark);
  element("theme").textContent = isDark ? "Light" : "Dark";
  draw();
}

function switchTheme() {
  setDark(!document.documentElement.classList.contains("dark"));
}

function stepBack() {
  view.focus();
  if (!searchField.value) return zoom(root);
  searchField.value = "";
  search();
}

const KEYS = {
  "/": () => (searchField.focus(), searchField.select()),
  Escape: stepBack,
  Enter: () => zoom(state.chosen),
  ArrowUp: () => choose(state.chosen.parent),
  ArrowDown: () => choose(widestFirst(state.chosen.children.filter(placeOf))[0]),
  ArrowLeft: () => choose(neighbour(-1)),
  ArrowRight: () => choose(neighbour(1)),
  n: () => chooseMatch(1),
  N: () => chooseMatch(-1),
  t: switchTheme,
};

function actionFor({ key, target, ctrlKey, metaKey, altKey, shiftKey }) {
  if (ctrlKey || metaKey || altKey) return key === "f" && !altKey ? KEYS["/"] : null;
  if (target === searchField) return { Escape: stepBack, Enter: shiftKey ? KEYS.N : KEYS.n }[key];
  return key === "Enter" && target.closest("nav") ? null : KEYS[key];
}

addEventListener("keydown", (event) => {
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
canvas.addEventListener("mousemove", (event) => hover(boxAt(event), event));
canvas.addEventListener("mouseleave", () => hover(null));
canvas.addEventListener("click", (event) => zoom(boxAt(event) ?? state.zoomed));
view.addEventListener("scroll", () => hover(null));
searchField.addEventListener("input", search);
element("reset").addEventListener("click", () => (zoom(root), view.focus()));
element("theme").addEventListener("click", switchTheme);
new ResizeObserver(() => (layOut(), draw())).observe(view);

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => setDark(prefersDark.matches));
layOut();
setDark(prefersDark.matches);
view.focus();
