/** The state at one position: what the step changed, then everything else. */

import { button, html, icon } from "./dom.js";
import { agentsAt, colouring, lasting, numberAt, valuesAt } from "./moment.js";

/** @import { Child } from "./dom.js" */
/** @import { Host, Step, Trace } from "./types" */

const GROUPS = {
  store: "Stores",
  tool: "Tools",
  lock: "Locks",
  counter: "Counters",
  channel: "Channels",
  variable: "Variables",
};
const MOST_IDLE = 4;

/** @param {Trace} trace @param {number} position @param {Host} host */
export function stateAt(trace, position, host) {
  if (trace.of_workflow) return dataOf(trace.steps[position - 1]);
  const values = valuesAt(trace, position);
  const colourOf = colouring(trace);
  /** @param {(typeof values)[number]} entry @param {Child[]} shown */
  const row = ({ name, kind, idle }, ...shown) => {
    const mark = colourOf(name) && icon(kind === "store" || kind === "tool" ? kind : "lock", colourOf(name));
    return pair([mark, name], shown, idle ? "idle" : "");
  };

  const before = valuesAt(trace, Math.max(position - 1, 0));
  const changes = values.flatMap((entry, index) => {
    const old = before[index]?.value;
    const now = { ...entry, idle: false };
    return old === entry.value ? [] : [row(now, html("span", { class: "old" }, `${old} → `), entry.value)];
  });
  const groups = Object.entries(GROUPS).map(([kind, title]) => {
    const own = values.filter((entry) => entry.kind === kind);
    const idle = own.filter((entry) => entry.idle);
    const rows = own.filter((entry) => !entry.idle || idle.length <= MOST_IDLE);
    const rest =
      idle.length > MOST_IDLE
        ? `${rows.length ? "The other" : "All"} ${idle.length} are ${idle[0]?.value}.`
        : "";
    return group(
      title,
      rows.map((entry) => row(entry, entry.value)),
      rest,
    );
  });
  const reliances = lasting(trace.reliances, position).map(({ holder, text, is_outdated }) =>
    pair([holder], [text], is_outdated ? "outdated" : ""),
  );
  const last = trace.steps[position - 1];
  const isCutShort =
    position === trace.fatal &&
    trace.accesses.some((each) => each.step === position) &&
    last?.next?.line === last?.at?.line;
  const nothing = isCutShort ? "Nothing yet: the check stops within this step." : "Nothing.";
  return [
    group(
      `Changed by step ${numberAt(trace, position)}`,
      changes,
      changes.length || !position ? "" : nothing,
    ),
    group("Agents", agentRows(trace, position, host), ""),
    ...groups.slice(0, -1),
    group("Who relies on what", reliances, ""),
    ...groups.slice(-1),
  ].flat();
}

/** What a node took in and put out. @param {Step | undefined} step */
function dataOf(step) {
  if (!step) return [html("section", {}, html("p", {}, "Pick a step to see its input and output."))];
  return step.changes
    .filter(([name, value]) => value || name !== "error")
    .map(([name, value]) =>
      html(
        "section",
        { class: name, "aria-label": name },
        html("h2", {}, `${name} of ${step.agent}`),
        value ? html("pre", {}, value) : html("p", {}, "Nothing."),
      ),
    );
}

/** @param {Trace} trace @param {number} position @param {Host} host */
function agentRows(trace, position, host) {
  const words = {
    next: "at",
    waits: "waits at",
    stuck: "stuck at",
    finished: "finished at",
    crashed: "crashed at",
  };
  return agentsAt(trace, position).map(({ name, at, status }) => {
    const link = at && button({ class: "link" }, () => host.reveal(at), `line ${at.line}`);
    return pair(
      [name],
      link ? [`${words[status]} `, link] : [status === "next" ? "running" : status],
      status,
    );
  });
}

/** @param {Child[]} name @param {Child[]} value @param {string} kind */
function pair(name, value, kind) {
  return html("div", { class: kind }, html("dt", {}, ...name), html("dd", {}, ...value));
}

/** @param {string} title @param {HTMLElement[]} rows @param {string} note */
function group(title, rows, note) {
  if (!rows.length && !note) return [];
  const heading = html("h2", {}, title);
  return html(
    "section",
    { "aria-label": title },
    heading,
    html("dl", {}, ...rows),
    note && html("p", {}, note),
  );
}
