/** How things stand at one position of a trace. */

/** @import { Entry, Focus, Interval, Place, Trace } from "./types" */

const COLOURS = 5;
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
  const latest = new Map(trace.steps.slice(0, position).map((step) => [step.agent, step]));
  const waits = position === trace.steps.length ? trace.waits : [];
  return trace.agents.map(({ name, at }) => {
    const [step, wait] = [latest.get(name), waits.find(({ agent }) => agent === name)];
    if (wait) return { name, at: wait.at, status: trace.caption.tone === "fault" ? "stuck" : "waits" };
    if (step?.fault?.kind === "crash") return { name, at: step.at, status: "crashed" };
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

/**
 * The class that colours each resource. Those that are held get the first colours.
 * @param {Trace} trace
 */
export function colouring(trace) {
  const held = [...new Set(trace.holds.map(({ resource }) => resource))];
  return (/** @type {string} */ resource) =>
    held.includes(resource) ? `colour-${held.indexOf(resource) % COLOURS}` : "";
}
