/** The sequence diagram: a lane for each agent, store and tool, a row for each step, and who waits for whom at the foot. */

import { button, html, icon, measurer, placed } from "./dom.js";
import { drawing } from "./drawing.js";
import { GUTTER, Layout, tagsOf } from "./layout.js";
import { accessColouring, agentsAt, claimOf, colouring, lasting, numberAt } from "./moment.js";

/** @import { Place, Step, Trace } from "./types" */

export class Diagram {
  element = html("div", { class: "diagram" });
  #lanes = html("div", { class: "lanes", "aria-hidden": "true" });
  #steps = html("div", { class: "steps", role: "listbox", tabindex: "0", "aria-label": "Steps" });
  #veil = html("div", { class: "veil" });
  #sheet = html("div", { class: "sheet" });

  /** @param {(position: number, place: Place | null) => void} choose */
  constructor(choose) {
    this.choose = choose;
    this.element.append(this.#lanes, this.#sheet);
  }

  /**
   * @param {Trace} trace
   * @param {string[]} agents Those that get a lane.
   * @returns {(position: number) => void} Moves to a position.
   */
  draw(trace, agents) {
    const layout = new Layout(trace, agents, this.element.clientWidth, measurer(this.element));
    const rows = [null, ...trace.steps].map((step, position) => this.#row(trace, layout, step, position));
    this.#steps.replaceChildren();
    for (const row of rows) this.#steps.append(row);
    placed(this.#lanes, { width: layout.width });
    placed(this.#sheet, { width: layout.width, height: layout.height });
    const hadFocus = document.activeElement === this.#steps;
    this.#sheet.replaceChildren(...bands(trace, layout), drawing(trace, layout), this.#steps);
    for (const chip of chips(trace, layout)) rows[chip.step]?.append(chip.element);
    this.#sheet.append(...this.#waits(layout), this.#veil);
    if (hadFocus) this.focus();

    return (position) => {
      this.#steps.querySelector("[aria-selected=true]")?.setAttribute("aria-selected", "false");
      rows[position]?.setAttribute("aria-selected", "true");
      this.#steps.setAttribute("aria-activedescendant", `step-${position}`);
      this.#lanes.replaceChildren(...laneHeads(trace, layout, position));
      const atEnd = position === trace.steps.length;
      placed(this.#veil, { top: atEnd ? layout.height : layout.top(position + 1) });
      this.#scrollTo(layout.top(Math.max(position - 1, 0)), atEnd ? layout.height : layout.top(position + 2));
      rows[position]?.querySelector(".anchor")?.scrollIntoView({ block: "nearest", inline: "nearest" });
      rows[position]?.querySelector(".label")?.scrollIntoView({ block: "nearest", inline: "nearest" });
    };
  }

  focus() {
    this.#steps.focus({ preventScroll: true });
  }

  /** Shows as much of a stretch as fits, its top first. @param {number} top @param {number} bottom */
  #scrollTo(top, bottom) {
    const visible = this.element.clientHeight - this.#lanes.offsetHeight;
    this.element.scrollTop = Math.min(Math.max(this.element.scrollTop, bottom - visible), top);
  }

  /** @param {Trace} trace @param {Layout} layout @param {Step | null} step @param {number} position */
  #row(trace, layout, step, position) {
    const fatal = position === trace.fatal;
    const line = step?.at ? `, line ${step.at.line}` : "";
    const fault = step?.fault ? `. An injected fault, at a cost of ${step.fault.cost}` : "";
    const outdated = trace.reliances
      .filter(({ start, is_outdated }) => is_outdated && start === position)
      .map((each) => `. Now ${claimOf(each)}`);
    const [number, mark] = [numberAt(trace, position), step?.mark ? ` (${step.mark})` : ""];
    const name = step
      ? `${number}. ${step.agent} ${step.text}${mark}${line}${fault}${outdated.join("")}`
      : "Start";
    const row = html(
      "div",
      {
        class: fatal ? "step fatal" : "step",
        id: `step-${position}`,
        role: "option",
        "aria-selected": "false",
        "aria-label": fatal ? `${name}. It goes wrong here` : name,
        title: name,
      },
      html("span", { class: "number" }, step ? String(number) : number ? "…" : "start"),
    );
    const room = layout.labels[position - 1];
    if (step && room) {
      const tags = tagsOf(trace, position).map(({ kind, text }) => html("b", { class: kind }, text));
      const label = html("span", { class: "label" }, ...tags, html("wbr"), step.text);
      label.classList.toggle("before", "right" in room.box);
      label.style.setProperty("-webkit-line-clamp", String(room.lines));
      const anchor = placed(html("span", { class: "anchor" }), { left: layout.x(step.agent) - 30 });
      row.append(anchor, placed(label, room.box));
    }
    row.addEventListener("click", () => this.choose(position, step?.at ?? null));
    return placed(row, { height: layout.top(position + 1) - layout.top(position) });
  }

  /** @param {Layout} layout */
  #waits(layout) {
    return layout.waits.map(({ wait, box }) => {
      const words = html("span", {}, html("b", {}, wait.agent), ` ${wait.text}`);
      return placed(
        button({ class: "wait" }, () => this.choose(Infinity, wait.at), words),
        box,
      );
    });
  }
}

/** The words of each access, and of each thing that goes out of date. @param {Trace} trace @param {Layout} layout */
function chips(trace, layout) {
  const colourOf = accessColouring(trace);
  /** @param {number} step @param {string} kind @param {string} text @param {{ top: number }} box */
  const chip = (step, kind, text, box) => {
    const words = html("span", { class: `chip ${kind}`, title: text }, text);
    return { step, element: placed(words, { ...box, top: box.top - layout.top(step) }) };
  };
  return [
    ...trace.accesses.map((each) =>
      chip(each.step, `${each.way} ${colourOf(each)}`, each.text, layout.chip(each)),
    ),
    ...trace.reliances
      .filter(({ is_outdated }) => is_outdated)
      .map((each) => chip(each.start, "outdated", claimOf(each), layout.flag(each))),
  ];
}

/** The tinted stretches: a loop, and the waits. @param {Trace} trace @param {Layout} layout */
function bands(trace, layout) {
  /** @param {string} kind @param {number} top @param {number} bottom @param {string} title */
  const band = (kind, top, bottom, title) =>
    placed(html("div", { class: `band ${kind}` }, html("h2", {}, title)), { top, height: bottom - top });
  const found = [];
  if (trace.loop) {
    const [top, bottom] = [layout.top(trace.loop), layout.top(trace.steps.length + 1)];
    found.push(band("loop", top, bottom, "↻ repeats for ever"));
  }
  if (trace.waits.length) found.push(band("waits", layout.stepsEnd, layout.height, waitsTitle(trace)));
  return found;
}

/** @param {Trace} trace */
function waitsTitle({ caption, cycle }) {
  if (cycle.length > 1) return `Each waits for the next: ${[...cycle, cycle[0]].join(" → ")}`;
  return caption.tone === "fault" ? "Stuck for good" : "Waiting, for now";
}

/** Each agent's name, over what it holds. @param {Trace} trace @param {Layout} layout @param {number} position */
function laneHeads(trace, layout, position) {
  const [holds, colourOf] = [lasting(trace.holds, position), colouring(trace)];
  const width = Math.min(layout.lane, 128) - 4;
  const heads = agentsAt(trace, position)
    .filter(({ name }) => layout.agents.includes(name))
    .map(({ name, status }) => {
      const held = [...new Set(holds.filter(({ agent }) => agent === name).map(({ resource }) => resource))];
      const locks = held.flatMap((resource) => [icon("lock", colourOf(resource)), `${resource} `]);
      const active = trace.steps[position - 1]?.agent === name ? "active" : "";
      const head = html(
        "div",
        { class: `lane ${status} ${active}`, title: held.length ? `${name} holds ${held.join(", ")}` : name },
        html("b", {}, name),
        html(
          "small",
          {},
          ...locks,
          locks.length
            ? ["finished", "crashed"].includes(status) && `(${status})`
            : status !== "next" && status,
        ),
      );
      return placed(head, { left: layout.x(name) - width / 2, width });
    });
  const records = layout.records.map(({ name, kind }) => {
    const note = html("small", {}, icon(kind === "store" ? "store" : "tool"), kind);
    const head = html(
      "div",
      { class: `lane record ${colourOf(name)}`, title: name },
      html("b", {}, name),
      note,
    );
    return placed(head, { left: layout.recordX(name) - width / 2, width });
  });
  return [placed(html("div", { class: "corner" }, "time ↓"), { width: GUTTER }), ...heads, ...records];
}
