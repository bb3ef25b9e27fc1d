import { find, heading, make, table, update } from "./dom.js";
import { bytes, seconds } from "./format.js";
import { sql } from "./server.js";

const DOORS = { mysql: "MySQL", postgres: "PostgreSQL", http: "HTTP", valkey: "Valkey" };

/** @param {any} running */
function cancelButton(running) {
  const button = make("button", "Cancel");
  button.value = running.id;
  return button;
}

// A failure means that the connection has gone already.
find("#running").addEventListener("click", ({ target }) => {
  if (target.matches("button")) sql(`KILL QUERY ${Number(target.value)}`).catch(() => {});
});

/** @param {any} status */
export function showStatements(status) {
  const whose = status.role === "admin" ? "" : ", by your user";
  const running = table(status.running.toSorted((a, b) => b.seconds - a.seconds), [
    ["For", (one) => seconds(one.seconds), "number"],
    ["Statement", (one) => one.text, "code"],
    ["User", (one) => one.user],
    ["Door", (one) => DOORS[one.protocol]],
    ["From", (one) => one.client],
    ["Memory", (one) => bytes(one.memory_bytes), "number"],
    ["", cancelButton],
  ]);
  update(
    find("#running"),
    heading(`Running now${whose}`),
    status.running.length > 0 ? running : make("p.quiet", "Nothing is running."),
  );
  const slow = table(status.slow, [
    ["Took", (one) => seconds(one.seconds), "number"],
    ["Statement", (one) => [one.text, one.failed && make("span.tag", "failed")], "code"],
    ["User", (one) => one.user],
    ["Door", (one) => DOORS[one.protocol]],
    ["Ended", (one) => new Date(one.ended_ms).toLocaleString("sv"), "number"],
  ]);
  update(
    find("#slow"),
    heading(`Slow statements${whose}`, `The latest that took ${seconds(status.slow_seconds)} or more`),
    status.slow.length > 0 ? slow : make("p.quiet", "There have been none."),
  );
}
