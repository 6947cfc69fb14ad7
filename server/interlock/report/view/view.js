/** The trace view: a caption, a player, the diagram and the state. It knows nothing but a trace. */

import { Diagram } from "./diagram.js";
import { button, html } from "./dom.js";
import { clamp } from "./layout.js";
import { focusAt, numberAt } from "./moment.js";
import { Player } from "./player.js";
import { stateAt } from "./state.js";

/** @import { Host, Place, Trace } from "./types" */

export const TRACE_VERSION = 1;

export class TraceView {
  element = html("main", { class: "view" });
  /** For a host's own buttons. */
  tools = html("div", { class: "tools" });
  /** For a host's own panel, above the state. */
  extra = html("div", { class: "extra" });
  position = 0;

  #caption = html("header", { class: "caption", "aria-live": "polite" });
  #legend = html("p", { class: "legend" });
  #state = html("div", { class: "state" });
  #announcer = html("div", { class: "unseen", role: "status" });
  #player = new Player((position) => this.go(position));
  #diagram = new Diagram((position, place) => this.#choose(position, place));
  /** @type {{ trace: Trace, lanes: string[], move: (position: number) => void } | undefined} */
  #shown;

  /** @param {Host} host */
  constructor(host) {
    this.host = host;
    const side = html("aside", { "aria-label": "State", tabindex: "0" }, this.extra, this.#state);
    const figure = html("div", { class: "figure" }, this.#diagram.element, this.#legend);
    this.element.append(
      this.#caption,
      html("div", { class: "toolbar" }, this.#player.element, this.tools),
      html("div", { class: "panes" }, figure, side),
      this.#announcer,
    );
    document.addEventListener("keydown", (event) => this.#press(event));
    this.#redrawOnResize();
  }

  /**
   * It opens at the end, where the fault is, unless it is given a position.
   * @param {Trace} trace
   */
  show(trace, { position = Infinity, everyone = false, redrawn = false } = {}) {
    const all = trace.agents.map(({ name }) => name);
    const lanes = everyone || !trace.steps.length ? all : all.filter(involvedIn(trace));
    this.element.hidden = false;
    this.element.dataset.tone = trace.caption.tone;
    this.#caption.replaceChildren(...this.#captionOf(trace));
    this.#legend.replaceChildren(...legend(trace, all.length - lanes.length));
    this.#player.pause();
    this.#shown = { trace, lanes, move: this.#diagram.draw(trace, lanes) };
    this.go(position, redrawn);
  }

  /**
   * More of the same run. It keeps to the end, unless the user has gone back to an earlier step.
   * @param {Trace} trace
   */
  extend(trace) {
    const old = this.#shown?.trace;
    const isBehind = old && this.position < old.steps.length;
    const position = isBehind ? numberAt(old, this.position) - numberAt(trace, 0) : Infinity;
    this.show(trace, { position, everyone: true, redrawn: true });
  }

  /** @param {number} position */
  go(position, redrawn = false) {
    if (!this.#shown) return;
    const { trace, move } = this.#shown;
    this.position = clamp(position, 0, trace.steps.length);
    const step = trace.steps[this.position - 1];
    this.#player.show(this.position, trace.steps.length, numberAt(trace, 0));
    this.#state.replaceChildren(...stateAt(trace, this.position, this.host));
    // The list of steps speaks for itself while it has the focus.
    if (document.activeElement?.role !== "listbox") {
      const number = numberAt(trace, this.position);
      this.#announcer.textContent = step ? `${number}. ${step.agent} ${step.text}` : "Start";
    }
    this.host.follow(focusAt(trace, this.position), redrawn);
    move(this.position);
  }

  hide() {
    this.#player.pause();
    this.element.hidden = true;
  }

  focus() {
    this.#diagram.focus();
  }

  /** @param {number} position @param {Place | null} place */
  #choose(position, place) {
    this.#player.pause();
    this.go(position);
    if (place) this.host.reveal(place);
  }

  /** Keys are the player's, except where they scroll something else. @param {KeyboardEvent} event */
  #press(event) {
    const target = event.target instanceof Element ? event.target : document.body;
    if (event.ctrlKey || event.metaKey || event.altKey || target.closest("aside, .source")) return;
    if (event.key === "Enter" && target.role === "listbox") {
      this.#choose(this.position, this.#shown?.trace.steps[this.position - 1]?.at ?? null);
    } else {
      this.#player.press(event);
    }
  }

  /** @param {Trace} trace */
  #captionOf({ caption: { label, message, detail, at }, steps }) {
    const title = html("h1", {}, html("span", { class: "badge" }, label), " ", message);
    const isElsewhere = steps.length > 0 && !steps.some((step) => step.at?.file === at?.file);
    const place = at && `Line ${at.line}${isElsewhere ? ` of ${at.file}` : ""}`;
    const link = at && button({ class: "link" }, () => this.host.reveal(at), place);
    return detail || link ? [title, html("p", {}, link, link && detail && ": ", detail)] : [title];
  }

  #redrawOnResize() {
    let width = 0;
    new ResizeObserver(() => {
      const [shown, now] = [this.#shown, this.#diagram.element.clientWidth];
      if (shown && now !== width) shown.move = this.#diagram.draw(shown.trace, shown.lanes);
      width = now;
      shown?.move(this.position);
    }).observe(this.#diagram.element, { box: "border-box" });
  }
}

/** @param {Trace} trace */
function involvedIn(trace) {
  const involved = new Set([
    ...trace.steps.map(({ agent }) => agent),
    ...trace.messages.map(({ receiver }) => receiver),
    ...trace.waits.flatMap(({ agent, on }) => [agent, ...on]),
  ]);
  return (/** @type {string} */ agent) => involved.has(agent);
}

/** Explains only what is in the picture. @param {Trace} trace @param {number} hidden */
function legend(trace, hidden) {
  const outdated = trace.reliances.map((each) => each.is_outdated);
  const keys = [
    { kind: "key-hold", text: "holds", shown: trace.holds.length },
    {
      kind: "key-message",
      text: trace.of_workflow ? "data, or a call" : "message",
      shown: trace.messages.some(({ end, fault }) => end && !fault),
    },
    { kind: "key-unread", text: "unread message", shown: trace.messages.some(({ end }) => !end) },
    { kind: "key-reliance", text: "relies on what it read or chose", shown: outdated.includes(false) },
    { kind: "key-reliance outdated", text: "out of date", shown: outdated.includes(true) },
    { kind: "key-pending", text: "pending effect", shown: trace.pending.length },
    { kind: "key-give-up", text: "gives up", shown: trace.steps.some((step) => step.gives_up) },
    { kind: "key-wait", text: "waits for", shown: trace.waits.length },
    { kind: "key-fault", text: "injected fault", shown: trace.steps.some(({ fault }) => fault) },
    { kind: "", text: `not shown: the steps up to ${trace.skipped}`, shown: trace.skipped },
    {
      kind: "",
      text: `not shown: ${hidden} uninvolved ${hidden === 1 ? "agent" : "agents"}`,
      shown: hidden,
    },
  ];
  return keys.filter(({ shown }) => shown).map(({ kind, text }) => html("span", { class: kind }, text));
}
