import { Chart } from "./chart.js";
import { bar, find, heading, make, update } from "./dom.js";
import { bytes, count, percent, rate, seconds } from "./format.js";

/** @param {number[]} values */
const sum = (values) => values.reduce((a, b) => a + b, 0);

/**
 * In seconds, on a straight line within its bucket. Null of no statements.
 * @param {number[]} buckets
 * @param {number[]} bounds In microseconds. The last bucket has none.
 * @param {number} share
 */
function quantile(buckets, bounds, share) {
  let rank = share * sum(buckets);
  if (rank === 0) return null;
  for (const [i, high] of bounds.entries()) {
    const low = bounds[i - 1] ?? 0;
    if (rank <= buckets[i]) return (low + ((high - low) * rank) / buckets[i]) / 1e6;
    rank -= buckets[i];
  }
  return bounds.at(-1) / 1e6;
}

/** @param {"read" | "write"} kind */
const latencies = (kind) => (change, now) =>
  [0.5, 0.99].map((share) => quantile(change[kind], now.latency.bounds_us, share));

/** Each chart, with how its values come from the change since the last status, and from this one. */
const CHARTS = [
  [
    { title: "Read latency", note: "In the server, through every door", series: ["median", "p99"], format: seconds },
    latencies("read"),
  ],
  [
    { title: "Write latency", note: "Until the write is acknowledged", series: ["median", "p99"], format: seconds },
    latencies("write"),
  ],
  [
    { title: "Throughput", note: "Statements and commands a second", series: ["reads", "writes"], format: rate },
    (change) => [sum(change.read) / change.seconds, sum(change.write) / change.seconds],
  ],
  [
    { title: "Write headroom", note: "Capacity that was free in the last ten seconds", series: ["free"], format: percent, most: 1 },
    (_, now) => [now.write_headroom],
  ],
  [
    { title: "Backlog", note: "Writers are slowed above 0%, and held at 100%", series: ["worst table"], format: percent, most: 1 },
    (_, now) => [Math.min(now.backlog, 1)],
  ],
  [
    { title: "Cache hits", note: "Queries that read nothing from disk", series: ["hits"], format: percent, most: 1 },
    ({ hits, misses }) => [hits + misses === 0 ? null : hits / (hits + misses)],
  ],
].map(([kind, valuesOf]) => ({ chart: new Chart(kind), valuesOf }));

find("#charts").append(...CHARTS.map(({ chart }) => chart.element));

/** @type {any} */
let previous = null;

/** @param {any} now */
function addToCharts(now) {
  const before = previous;
  previous = now;
  if (before === null || now.uptime_seconds <= before.uptime_seconds) return; // It has restarted.
  const buckets = (kind) => now.latency[kind].map((total, i) => Math.max(0, total - before.latency[kind][i]));
  const change = {
    seconds: now.uptime_seconds - before.uptime_seconds,
    read: buckets("read"),
    write: buckets("write"),
    hits: Math.max(0, now.cache_hits - before.cache_hits),
    misses: Math.max(0, now.cache_misses - before.cache_misses),
  };
  for (const { chart, valuesOf } of CHARTS) chart.add(performance.now() / 1000, valuesOf(change, now));
}

/** @param {any} status */
export function showOverview(status) {
  addToCharts(status);
  const total = (figure, kind) => sum(status.tables.filter((table) => !kind || table.kind === kind).map((table) => table[figure]));
  const figures = [
    ["Rows", count(total("rows", "table"))],
    ["Keys", count(total("rows", "keys"))],
    ["On disk", bytes(total("disk_bytes") + status.log_bytes)],
    ["Sessions", count(status.sessions)],
    ["Background jobs", count(total("jobs"))],
  ];
  update(find("#figures"), ...figures.map(([name, value]) => make("div.card", make("span.quiet", name), make("strong", value))));

  const { limit, cache, tails, merges, queries, other } = status.memory;
  const uses = Object.entries({ "page cache": cache, tails, merges, queries, other });
  update(
    find("#memory"),
    heading("Memory", `${bytes(sum(uses.map(([, used]) => used)))} of a budget of ${bytes(limit)}`),
    bar(...uses.map(([, used]) => used / limit)),
    make("div.legend", ...uses.map(([name, used], series) => make(`span.series-${series}`, `${name} ${bytes(used)}`))),
  );
}
