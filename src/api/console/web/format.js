// Numbers, times and bytes, as people read them.

const BRIEF = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

export function brief(number) {
  return BRIEF.format(number);
}

export function whole(number) {
  return WHOLE.format(number);
}

export function count(number, noun) {
  return `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
}

// Largest first, so that the first that fits is the best.
function inUnits(number, units) {
  const [size, name] = units.find(([size]) => number >= size) ?? units.at(-1);
  return `${Number((number / size).toPrecision(3))} ${name}`;
}

export function duration(micros) {
  const units = [[864e8, "d"], [36e8, "h"], [6e7, "min"], [1e6, "s"], [1e3, "ms"], [1, "µs"]];
  return micros === 0 ? "0" : inUnits(micros, units);
}

export function size(bytes) {
  return inUnits(bytes, [[2 ** 20, "MiB"], [2 ** 10, "KiB"], [1, "bytes"]]);
}

// Clients choose timestamps, and some lie beyond the calendar.
export function time(micros) {
  const date = new Date(micros / 1000);
  return date.getUTCFullYear() <= 9999
    ? date.toISOString().replace("T", " ").replace("Z", "")
    : `${micros} µs`;
}

export function bytesOfHex(digits) {
  return Uint8Array.from(digits.match(/../g) ?? [], (pair) => parseInt(pair, 16));
}

function escapeBytes(bytes) {
  return Array.from(bytes, (byte) => `\\x${byte.toString(16).padStart(2, "0")}`).join("");
}

// The character at the start of `bytes`, or null if that is not UTF-8.
function firstCharacter(bytes) {
  const length = Math.max(Math.clz32(~(bytes[0] << 24)), 1);
  try {
    const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
    return decoder.decode(bytes.subarray(0, length));
  } catch {
    return null;
  }
}

// Controls, invisible characters and marks of direction could disguise one key as another.
const HIDDEN = /[\p{C}\p{Zl}\p{Zp}\\]/u;

// Splits bytes into runs of plain text and runs of \xNN escapes, which bytesOfText() reads back.
export function runsOf(bytes) {
  const runs = [];
  while (bytes.length > 0) {
    const character = firstCharacter(bytes);
    const length = character === null ? 1 : new TextEncoder().encode(character).length;
    const escaped = character === null || HIDDEN.test(character);
    if (runs.at(-1)?.escaped !== escaped) {
      runs.push({ escaped, text: "" });
    }
    runs.at(-1).text += escaped ? escapeBytes(bytes.subarray(0, length)) : character;
    bytes = bytes.subarray(length);
  }
  return runs;
}

export function bytesOfText(text) {
  const parts = text.split(/\\x([0-9a-f]{2})/i);
  const encode = (part, index) => (index % 2 ? bytesOfHex(part) : new TextEncoder().encode(part));
  return Uint8Array.from(parts.flatMap((part, index) => [...encode(part, index)]));
}
