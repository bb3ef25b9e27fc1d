import { bar, find, heading, make, table, update } from "./dom.js";
import { bytes, count, counted, percent, seconds } from "./format.js";

const TAGS = { index: "index of keys", keys: "keys" };
const INDEX_KINDS = { vector: "Vector", text: "Full text", attributes: "Rows and attributes", unique: "Unique" };

/**
 * @param {string} text
 * @param {string} page
 * @param {string} argument
 */
function link(text, page, argument) {
  const element = make("a", text);
  element.href = `#${page}/${encodeURIComponent(argument)}`;
  return element;
}

/** @param {any} shown */
function indexCosts(shown) {
  const cpu = shown.indexes.reduce((all, index) => all + index.cpu_seconds, 0);
  const browse = shown.kind === "keys" ? null : link("Browse its rows", "sql", shown.name);
  return make(
    "div.card.scrolls",
    heading(`Indexes of ${shown.name}`, browse),
    table(shown.indexes, [
      ["Kind", (index) => INDEX_KINDS[index.kind]],
      ["Of", (index) => (shown.kind === "keys" ? "" : index.columns)],
      ["On disk", (index) => bytes(index.disk_bytes), "number"],
      ["In the page cache", (index) => bytes(index.memory_bytes), "number"],
      ["CPU for writes", (index) => seconds(index.cpu_seconds), "number"],
      ["Share of that", (index) => bar(cpu === 0 ? 0 : index.cpu_seconds / cpu)],
    ]),
    make("p.quiet", "CPU is since the server started, with flushes and merges. A vector index's size leaves out the raw vectors."),
  );
}

/** @param {any} shown */
function segments(shown) {
  const tail = { rows: shown.tail_rows, cached_bytes: shown.tail_bytes };
  const parts = [...shown.segments, tail];
  const isTail = (part) => part === tail;
  return make(
    "div.card.scrolls",
    heading("Segments", shown.jobs === 0 ? null : `${counted(shown.jobs, "background job")} running or due`),
    table(parts, [
      ["Part", (part) => [isTail(part) ? "Tail" : `Segment ${part.number}`, part.awaits_graph ? make("span.tag", "graph due") : null]],
      ["Rows", (part) => count(part.rows), "number"],
      ["Share of the rows", (part) => bar(shown.rows === 0 ? 0 : part.rows / shown.rows)],
      ["Deleted", (part) => (isTail(part) ? "" : count(part.deleted_rows)), "number"],
      ["On disk", (part) => (isTail(part) ? "in the log" : bytes(part.disk_bytes)), "number"],
      ["In memory", (part) => bytes(part.cached_bytes), "number"],
    ]),
  );
}

/**
 * @param {any} status
 * @param {string} chosen A table's name, if one has been chosen.
 */
export function showTables(status, chosen) {
  const tables = status.tables.toSorted((a, b) => a.name.localeCompare(b.name));
  if (tables.length === 0) {
    update(find("#table-list"), heading("Tables"), make("p.quiet", "There are none yet. Make one under SQL, or with any client."));
    update(find("#table-detail"));
    return;
  }
  const shown = tables.find((one) => one.name === chosen) ?? tables[0];
  const list = table(tables, [
    ["Name", (one) => [link(one.name, "tables", one.name), one.kind in TAGS && make("span.tag", TAGS[one.kind])]],
    ["Rows", (one) => count(one.rows), "number"],
    ["Deleted", (one) => count(one.deleted_rows), "number"],
    ["Segments", (one) => count(one.segments.length), "number"],
    ["On disk", (one) => bytes(one.disk_bytes), "number"],
    ["In memory", (one) => bytes(one.tail_bytes + one.cached_bytes), "number"],
    ["Backlog", (one) => percent(one.backlog), "number"],
  ]);
  list.tBodies[0].rows[tables.indexOf(shown)].classList.add("chosen");
  update(find("#table-list"), heading("Tables", "Memory is the tail and the page cache, without mapped files"), list);
  update(find("#table-detail"), indexCosts(shown), segments(shown));
}
