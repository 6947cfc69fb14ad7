/** The lines of the diagram: lanes, bars, messages, accesses and waits. */

import { svg } from "./dom.js";
import { BAR } from "./layout.js";
import { accessColouring, claimOf, colouring, isCrash } from "./moment.js";

/** @import { Layout } from "./layout.js" */
/** @import { Access, Hold, Message, Pending, Reliance, Step, Trace } from "./types" */

const BEND = 5;

/** @param {Trace} trace @param {Layout} layout */
export function drawing(trace, layout) {
  const [colourOf, accessColour] = [colouring(trace), accessColouring(trace)];
  const picture = svg("svg", { width: layout.width, height: layout.height, "aria-hidden": "true" });
  const parts = [
    layout.agents.map((agent) => lifeline(trace, layout, agent)),
    layout.records.map(({ name }) =>
      svg("path", { class: `lifeline ${colourOf(name)}`, d: `M${layout.recordX(name)} 0V${layout.height}` }),
    ),
    trace.holds.map((hold) => holdBar(layout, hold, colourOf(hold.resource))),
    trace.reliances.map((reliance) => relianceBar(layout, reliance, colourOf(reliance.target))),
    trace.pending.map((effect) => pendingBar(layout, effect, colourOf(effect.tool))),
    trace.accesses.map((access) => accessArrow(trace, layout, access, accessColour(access))),
    trace.messages.map((message) => messageArrow(layout, message, message.start === trace.fatal)),
    layout.waits.map((row) => waitArrows(trace, layout, row)),
    trace.steps.map((step, index) => {
      const { agent, fault, gives_up, mark } = step;
      const [x, y] = [layout.x(agent), layout.y(index + 1)];
      if (isCrash(step)) return cross(x, y);
      if (fault) return svg("path", { class: "dot injected", d: `M${x - 6} ${y}l6 -6 6 6 -6 6z` });
      if (mark === "rejected") return svg("circle", { class: "dot rejected", cx: x, cy: y, r: 4 });
      if (gives_up) return clock(x, y);
      return svg("circle", { class: index + 1 === trace.fatal ? "dot fatal" : "dot", cx: x, cy: y, r: 4.5 });
    }),
  ];
  for (const part of parts.flat()) picture.append(part);
  return picture;
}

/** @param {Trace} trace @param {Layout} layout @param {string} agent */
function lifeline(trace, layout, agent) {
  const x = layout.x(agent);
  const isLast = (/** @type {Step} */ step) => step.finishes || isCrash(step);
  const last = trace.steps.findLastIndex((step) => step.agent === agent && isLast(step)) + 1;
  if (!last) return svg("path", { class: "lifeline", d: `M${x} 0V${layout.height}` });
  const end = layout.reach(last) + 9;
  const gone = svg("path", { class: "gone", d: `M${x} ${end}V${layout.height}` });
  return svg("g", { class: "lifeline" }, svg("path", { d: `M${x} 0V${end}m-7 0h14` }), gone);
}

/** @param {Layout} layout @param {Hold} hold @param {string} colour */
function holdBar(layout, hold, colour) {
  const [top, bottom] = [layout.y(hold.start) - 5, hold.end ? layout.y(hold.end) + 5 : layout.height];
  return bar(`hold ${colour}`, layout.barX(hold), top, bottom, `${hold.agent} holds ${hold.resource}`);
}

/** @param {Layout} layout @param {Reliance} reliance @param {string} colour */
function relianceBar(layout, reliance, colour) {
  const { target, start, end } = reliance;
  const [top, bottom] = [layout.reach(start, target), end ? layout.reach(end, target) : layout.height];
  const kind = `reliance ${reliance.is_outdated ? "outdated" : colour}`;
  return bar(kind, layout.barX(reliance), top, bottom, claimOf(reliance));
}

/** @param {Layout} layout @param {Pending} effect @param {string} colour */
function pendingBar(layout, effect, colour) {
  const { tool, key, start, end } = effect;
  const [top, bottom] = [layout.reach(start, tool), end ? layout.reach(end, tool) : layout.height];
  return bar(`pending ${colour}`, layout.barX(effect), top, bottom, `${key} is pending at ${tool}`);
}

/** @param {string} kind @param {number} x @param {number} y @param {number} bottom @param {string} title */
function bar(kind, x, y, bottom, title) {
  const height = Math.max(bottom - y, BAR);
  return svg("rect", { class: kind, x, y, width: BAR, height, rx: 2 }, svg("title", {}, title));
}

/**
 * Between the step's agent and the words on the lane of a store or tool.
 * @param {Trace} trace @param {Layout} layout @param {Access} access @param {string} colour
 */
function accessArrow(trace, layout, access, colour) {
  const [x, y] = [layout.x(trace.steps[access.step - 1]?.agent ?? ""), layout.tiers.get(access) ?? 0];
  const { left } = layout.chip(access);
  const arrow = (/** @type {number} */ from, /** @type {Element} */ head) =>
    svg(
      "g",
      { class: `access ${access.way} ${colour}` },
      svg("path", { d: `M${from} ${y}H${left - 2}` }),
      head,
    );
  if (access.way === "look") return arrow(x + 4, arrowhead(x + 1, y, -1));
  const lost = Math.min(x + 30, left - 8);
  return access.way === "silence" ? arrow(lost, cross(lost, y)) : arrow(x, arrowhead(left, y, 1));
}

/**
 * Across to the receiver's inbox, down while it lies there, and into the step that reads it.
 * @param {Layout} layout
 * @param {Message} message
 * @param {boolean} fatal
 */
function messageArrow(layout, message, fatal) {
  const [from, inbox, to] = [layout.x(message.sender), layout.inboxX(message), layout.x(message.receiver)];
  const bend = inbox > from ? BEND : -BEND;
  const across = `M${from} ${layout.y(message.start)}V${layout.top(message.start + 1) - 11}q0 ${BEND} ${bend} ${BEND}H${inbox - bend}q${bend} 0 ${bend} ${BEND}`;
  const title = svg("title", {}, `${message.text} on ${message.channel}`);
  const kind = message.fault ? "message injected" : "message";
  if (!message.end) {
    const y = layout.unreadY(message);
    const line = svg("path", { d: `${across}V${y - 4}` });
    const envelope = svg("path", { class: "envelope", d: `M${inbox - 6} ${y - 4}h12v9h-12zl6 5 6-5` });
    return svg("g", { class: fatal ? `${kind} unread fatal` : `${kind} unread` }, title, line, envelope);
  }
  if (message.fault === "drop") {
    const y = layout.top(message.end + 1) - 7;
    return svg("g", { class: kind }, title, svg("path", { d: `${across}V${y}` }), cross(inbox, y));
  }
  const y = layout.y(message.end);
  const line = svg("path", { d: `${across}V${y - BEND}q0 ${BEND} ${BEND} ${BEND}H${to - 8}` });
  return svg("g", { class: kind }, title, line, arrowhead(to - 5, y, 1));
}

/** @param {Trace} trace @param {Layout} layout @param {Layout["waits"][number]} row */
function waitArrows(trace, layout, { wait, y }) {
  const x = layout.x(wait.agent);
  const place = trace.cycle.indexOf(wait.agent);
  const inCycle = place < 0 ? undefined : trace.cycle[(place + 1) % trace.cycle.length];
  const arrows = wait.on
    .filter((other) => layout.agents.includes(other))
    .map((other) => {
      const to = layout.x(other);
      const direction = to > x ? 1 : -1;
      const d = to === x ? `M${x} ${y - 4}h34a4 4 0 0 1 0 8H${x + 10}` : `M${x} ${y}H${to - 6 * direction}`;
      const head = to === x ? arrowhead(x + 7, y + 4, -1) : arrowhead(to - direction, y, direction);
      return svg("g", { class: other === inCycle ? "awaits cycle" : "awaits" }, svg("path", { d }), head);
    });
  const stop = svg("rect", { class: "stop", x: x - 5, y: y - 5, width: 10, height: 10, rx: 1 });
  return svg("g", { class: "waiting" }, ...arrows, stop);
}

/** A step that gives up waiting. @param {number} x @param {number} y */
function clock(x, y) {
  const face = svg("circle", { cx: x, cy: y, r: 6.5 });
  return svg("g", { class: "clock" }, face, svg("path", { d: `M${x} ${y - 4}v4h3` }));
}

/** Where a message, an answer or an agent is lost. @param {number} x @param {number} y */
function cross(x, y) {
  return svg("path", { class: "cross", d: `M${x - 5} ${y - 5}l10 10m0 -10l-10 10` });
}

/** @param {number} x @param {number} y @param {number} direction 1 points right, and -1 left. */
function arrowhead(x, y, direction) {
  return svg("path", { class: "arrowhead", d: `M${x} ${y}l${-7 * direction} -4v8z` });
}
