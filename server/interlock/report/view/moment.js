/** How things stand at one position of a trace. */

/** @import { Access, Entry, Focus, Interval, Place, Reliance, Step, Trace } from "./types" */

const COLOURS = 5;
/** Those that are furthest from red, which marks what is out of date. */
const RECORD_COLOURS = [2, 1, 4];
const FREE = '"FREE"';

/**
 * @template {Interval} Item
 * @param {Item[]} items
 * @param {number} position
 */
export function lasting(items, position) {
  return items.filter(({ start, end }) => start <= position && position < (end ?? Infinity));
}

/**
 * Each entry's value, in plain words.
 * @param {Trace} trace
 * @param {number} position
 * @returns {(Entry & { value: string, idle: boolean })[]}
 */
export function valuesAt(trace, position) {
  const assigned = new Map(trace.steps.slice(0, position).flatMap((step) => step.changes));
  const holds = lasting(trace.holds, position);
  return trace.entries.map((entry) => {
    const value = assigned.get(entry.name) ?? entry.initial;
    const holders = holds.filter(({ resource }) => resource === entry.name).map(({ agent }) => agent);
    const held = holders.length ? `held by ${[...new Set(holders)].join(", ")}` : "";
    const words = {
      channel: value.replace(/^<<|>>$/g, "") || "empty",
      lock: value === FREE ? "free" : held || value,
      counter: held ? `${value} free; ${held}` : `${value} free`,
      store: value,
      tool: value,
      variable: value,
    };
    const idle = (entry.kind === "channel" && value === "<<>>") || (entry.kind === "lock" && value === FREE);
    return { ...entry, value: words[entry.kind], idle };
  });
}

/**
 * @param {Trace} trace
 * @param {number} position
 * @returns {{ name: string, at: Place | null, status: "next" | "waits" | "stuck" | "finished" | "crashed" }[]}
 */
export function agentsAt(trace, position) {
  const taken = trace.steps.slice(0, position);
  // In a recording, an agent may still be told something after its end.
  const ends = taken.filter((step) => step.finishes || isCrash(step));
  const latest = new Map([...taken, ...ends].map((step) => [step.agent, step]));
  const waits = position === trace.steps.length ? trace.waits : [];
  return trace.agents.map(({ name, at }) => {
    const [step, wait] = [latest.get(name), waits.find(({ agent }) => agent === name)];
    if (wait) return { name, at: wait.at, status: trace.caption.tone === "fault" ? "stuck" : "waits" };
    if (step && isCrash(step)) return { name, at: step.at, status: "crashed" };
    if (step?.finishes) return { name, at: step.at, status: "finished" };
    return { name, at: step ? step.next : at, status: "next" };
  });
}

/**
 * @param {Trace} trace
 * @param {number} position
 * @returns {Focus}
 */
export function focusAt(trace, position) {
  const words = {
    next: "",
    waits: " waits",
    stuck: " is stuck",
    finished: " has finished",
    crashed: " has crashed",
  };
  const marks = agentsAt(trace, position).flatMap(({ name, at, status }) =>
    at ? [{ at, text: name + words[status], stuck: status === "stuck" }] : [],
  );
  return { current: trace.steps[position - 1]?.at ?? null, marks };
}

/** @param {Step} step */
export function isCrash({ fault, mark }) {
  return fault?.kind === "crash" || mark === "left";
}

/** The number that a position has in the whole run. @param {Trace} trace @param {number} position */
export function numberAt(trace, position) {
  return (trace.skipped ?? 0) + position;
}

/** @param {Reliance} reliance */
export function claimOf({ holder, text }) {
  return `${holder} ${text}`;
}

/** The stores and tools that play a part, each of which gets a lane. @param {Trace} trace */
export function recordsIn(trace) {
  const touched = new Set(trace.accesses.map(({ target }) => target));
  return trace.entries.filter(({ name, kind }) => (kind === "store" || kind === "tool") && touched.has(name));
}

/**
 * The class that colours an access. The last one of the step that goes wrong has the fault's colour.
 * @param {Trace} trace
 */
export function accessColouring(trace) {
  const [colourOf, fatal] = [colouring(trace), trace.accesses.findLast(({ step }) => step === trace.fatal)];
  return (/** @type {Access} */ access) => (access === fatal ? "at-fault" : colourOf(access.target));
}

/**
 * The class that colours each resource that is held, and each store and tool that plays a part.
 * @param {Trace} trace
 */
export function colouring(trace) {
  const held = [...new Set(trace.holds.map(({ resource }) => resource))];
  const colours = new Map(held.map((name, index) => [name, index % COLOURS]));
  for (const [index, { name }] of recordsIn(trace).entries()) {
    colours.set(name, RECORD_COLOURS[index % RECORD_COLOURS.length] ?? 0);
  }
  return (/** @type {string} */ name) => (colours.has(name) ? `colour-${colours.get(name)}` : "");
}
