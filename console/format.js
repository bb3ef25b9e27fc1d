/** @param {number} value */
export const count = (value) => Math.round(value).toLocaleString("en-US");

/** @param {number} value */
const rounded = (value) => (value >= 100 ? count(value) : `${Number(value.toPrecision(3))}`);

/** @param {number} value */
export const rate = rounded;

/** @param {number} share */
export const percent = (share) => `${Math.round(100 * share)}%`;

/**
 * @param {number} number
 * @param {string} noun
 */
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number} value */
export function bytes(value) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; ++unit) value /= 1000;
  return `${rounded(value)} ${units[unit]}`;
}

/** @param {number} value */
export function seconds(value) {
  if (value === 0) return "0";
  if (value < 1e-3) return `${rounded(value * 1e6)} µs`;
  if (value < 1) return `${rounded(value * 1e3)} ms`;
  if (value < 120) return `${rounded(value)} s`;
  if (value < 7200) return `${count(value / 60)} min`;
  return value < 172800 ? `${count(value / 3600)} h` : `${count(value / 86400)} days`;
}
