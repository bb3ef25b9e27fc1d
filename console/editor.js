import { bar, find, heading, make, table } from "./dom.js";
import { bytes, count, counted, seconds } from "./format.js";
import { sql } from "./server.js";

const ROWS_SHOWN_MAX = 1000;
const CELL_LETTERS_MAX = 160;
const HISTORY_MAX = 30;

const editor = find("#statement");
/** @type {AbortController | null} */
let running = null;
/** @type {string[]} */
let history = [];

/** @param {string | null} value */
function cell(value) {
  if (value === null) return make("span.null", "NULL");
  if (value.length <= CELL_LETTERS_MAX) return value;
  return make("details", make("summary", `${value.slice(0, 48)}…`), value);
}

/** @param {any} result */
function rowsOf(result) {
  const columns = result.columns.map((column) => {
    const [[name, { type }]] = Object.entries(column);
    return [name, (row) => cell(row[name]), type === "string" ? "" : "number"];
  });
  return make("div.result", table(result.data.slice(0, ROWS_SHOWN_MAX), columns));
}

/** @param {any[]} parts Those of EXPLAIN ANALYZE, with their total last. */
function planOf(parts) {
  const total = parts.at(-1);
  const figure = (name, format = count) => (part) => format(Number(part[name]));
  const columns = [
    ["Rows", "rows"],
    ["Filtered", "examined"],
    ["Passed", "matched"],
    ["Nodes", "nodes_expanded"],
    ["Codes", "codes_scored"],
    ["Vectors", "vectors_read"],
    ["Postings", "postings"],
    ["Disk waits", "waits"],
  ].filter(([, name]) => name === "rows" || Number(total[name]) > 0);
  return make(
    "div.card.scrolls",
    heading("Plan", `${seconds(total.time_ms / 1000)} in the engine`),
    table(parts, [
      ["Part", (part) => part.part],
      ["How it was searched", (part) => part.plan],
      ...columns.map(([title, name]) => [title, figure(name), "number"]),
      ["From disk", figure("disk_bytes", bytes), "number"],
      ["Used", figure("bytes", bytes), "number"],
      ["Share of that", (part) => (part === total ? null : bar(part.bytes / Math.max(total.bytes, 1)))],
    ]),
  );
}

/**
 * @param {any} result
 * @param {string | null} took
 */
function resultOf(result, took) {
  if (result.error) return make("p.error", result.error);
  if (result.data?.at(-1)?.part === "total" && "nodes_expanded" in result.data[0]) return planOf(result.data);
  const rows = counted(Number(result.total), "row");
  const title = !result.columns ? `Done, ${rows} affected` : result.total > ROWS_SHOWN_MAX ? `The first ${count(ROWS_SHOWN_MAX)} of ${rows}` : rows;
  return make("div.card", heading(title, took), result.warning !== "" && make("p.warning", result.warning), result.columns ? rowsOf(result) : null);
}

/** @param {string} text */
function remember(text) {
  history = [text, ...history.filter((earlier) => earlier !== text)].slice(0, HISTORY_MAX);
  const options = history.map((earlier) => new Option(earlier.slice(0, 80), earlier));
  find("#history").replaceChildren(new Option("Earlier statements", ""), ...options);
  find("#history").hidden = false;
}

/** @param {AbortController | null} controller */
function setRunning(controller) {
  running = controller;
  find("#run").disabled = find("#explain").disabled = running !== null;
  find("#stop").hidden = running === null;
}

/** @param {boolean} explains */
async function run(explains) {
  const text = (editor.value.slice(editor.selectionStart, editor.selectionEnd) || editor.value).trim();
  if (running !== null || text === "") return;
  const results = find("#results");
  // Whatever followed a first statement would be run, and not explained.
  if (explains && /;\s*\S/.test(text.replace(/'(\\.|[^'\\])*'/gs, ""))) {
    results.replaceChildren(make("p.error", "Explain takes one SELECT: select the one that you mean."));
    return;
  }
  remember(text);
  setRunning(new AbortController());
  results.replaceChildren(make("p.quiet", "Running…"));
  const began = performance.now();
  try {
    const replies = await sql(explains && !/^explain\b/i.test(text) ? `EXPLAIN ANALYZE ${text}` : text, running.signal);
    const took = seconds((performance.now() - began) / 1000);
    results.replaceChildren(...replies.map((reply, i) => resultOf(reply, i === 0 ? took : null)));
  } catch (error) {
    const message = error.name === "AbortError" ? "Stopped. A write that had not been committed was rolled back." : error.message;
    results.replaceChildren(make("p.error", message));
  }
  setRunning(null);
}

/** @param {string} name A table's. */
export function browse(name) {
  editor.value = `SELECT * FROM \`${name.replaceAll("`", "``")}\` LIMIT 20`;
  run(false);
}

find("#run").addEventListener("click", () => run(false));
find("#explain").addEventListener("click", () => run(true));
find("#stop").addEventListener("click", () => running?.abort());
find("#history").addEventListener("change", ({ target }) => {
  editor.value = target.value || editor.value;
  target.value = "";
});
editor.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  run(false);
});
