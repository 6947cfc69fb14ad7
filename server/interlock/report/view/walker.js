/** "What if": leaves a trace at any step, and walks on by hand. */

import { button, html } from "./dom.js";

/** @import { Run, Walk } from "./types" */
/** @import { TraceView } from "./view.js" */

export class Walker {
  /** The trace that was opened, if it was not a walk from the start. @type {Run | undefined} */
  #origin;
  /** @type {Walk | undefined} */
  #walk;
  #leftAt = 0;
  /** The first choice of a protocol that has only one way to start cannot be undone. */
  #fewestChoices = 0;
  #asking = false;
  #whatIf = button({ class: "primary", title: "Choose what happens after this step" }, () => this.#branch());
  #undo = button({}, () => this.#ask(this.#walk?.choices.slice(0, -1)), "Undo");
  #back = button({}, () => this.#return(), "Back to the trace");

  /** @param {TraceView} view @param {(choices: string[]) => void} request */
  constructor(view, request) {
    this.view = view;
    this.request = request;
    this.#whatIf.append("What if…");
    view.tools.append(this.#whatIf, this.#undo, this.#back);
  }

  /** @param {Run | Walk} run */
  open(run) {
    this.#asking = false;
    if ("options" in run) {
      [this.#origin, this.#fewestChoices] = [undefined, run.choices.length];
      this.#show(run);
    } else {
      [this.#origin, this.#fewestChoices, this.#leftAt] = [run, 1, Infinity];
      this.#return();
    }
  }

  /** @param {Walk | undefined} walk The answer to a request, unless it was refused. */
  answer(walk) {
    if (this.#asking && walk) this.#show(walk);
    this.#asking = false;
  }

  /** Options belong to the end of a walk, so they are hidden at its earlier steps. */
  refresh() {
    const walk = this.#walk;
    const atEnd = this.view.position === walk?.trace.steps.length;
    this.#whatIf.hidden = atEnd;
    this.#undo.hidden = !walk;
    this.#undo.disabled = (walk?.choices.length ?? 0) <= this.#fewestChoices;
    this.#back.hidden = !(walk && this.#origin);
    this.view.extra.hidden = !(atEnd && walk?.options.length);
  }

  #branch() {
    if (!this.#walk) this.#leftAt = this.view.position;
    this.#ask((this.#walk ?? this.#origin)?.choices.slice(0, this.view.position + 1));
  }

  /** @param {string[] | undefined} choices */
  #ask(choices) {
    if (!choices || this.#asking) return;
    this.#asking = true;
    this.request(choices);
  }

  #return() {
    [this.#walk, this.#asking] = [undefined, false];
    if (this.#origin) this.view.show(this.#origin.trace, { position: this.#leftAt });
    if (document.hasFocus()) this.view.focus();
  }

  /** @param {Walk} walk */
  #show(walk) {
    const undoing = document.activeElement === this.#undo;
    this.#walk = walk;
    const options = this.#options(walk);
    const title = walk.choices.length ? "What happens next?" : "How does it start?";
    const more = walk.more && html("p", {}, "There are more ways than are listed here.");
    const list = html(
      "section",
      { class: "options", "aria-label": title },
      html("h2", {}, title),
      ...options,
      more,
    );
    this.view.extra.replaceChildren(list);
    this.view.show(walk.trace, { everyone: true });
    if (document.hasFocus() && (!undoing || this.#undo.disabled)) (options[0] ?? this.view).focus();
  }

  /** @param {Walk} walk */
  #options({ choices, options }) {
    const original = this.#origin?.choices ?? [];
    const onTrace = choices.every((choice, index) => choice === original[index]);
    return options.map(({ choice, agent, text, at }) => {
      const same = onTrace && choice === original[choices.length];
      const notes = [same && "as in the trace", at && `line ${at.line}`].filter(Boolean).join(", ");
      const words = html("span", {}, agent && html("b", {}, `${agent} `), text);
      return button({}, () => this.#ask([...choices, choice]), words, " ", html("small", {}, notes));
    });
  }
}
