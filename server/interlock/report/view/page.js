/** The view as a page of its own, with the source where an editor would be. */

import { html } from "./dom.js";
import { TraceView } from "./view.js";

/** @import { Focus, Place, Trace } from "./types" */

class SourcePane {
  element = html("section", { class: "source", "aria-label": "Source", tabindex: "0" });
  /** @type {Map<string, HTMLElement>} */
  #files = new Map();

  /** @param {[name: string, text: string][]} sources */
  constructor(sources) {
    for (const [name, text] of sources) {
      const lines = html("ol");
      for (const line of text.split(/\r\n|\r|\n/)) lines.append(html("li", {}, html("code", {}, line)));
      this.#files.set(name, lines);
      this.element.append(html("div", {}, html("h2", {}, name), lines));
    }
  }

  /** @param {Focus} focus */
  follow({ current, marks }) {
    for (const mark of this.element.querySelectorAll("mark")) mark.remove();
    for (const { at, text, stuck } of marks) {
      this.#line(at)?.append(html("mark", { class: stuck ? "stuck" : "" }, `◀ ${text}`));
    }
    this.#highlight(current);
    this.#scrollTo(current ?? marks[0]?.at ?? null);
  }

  /** @param {Place} place */
  reveal(place) {
    this.#highlight(place);
    this.#scrollTo(place);
  }

  /** @param {Place | null} place */
  #highlight(place) {
    this.element.querySelector("[aria-current]")?.removeAttribute("aria-current");
    this.#line(place)?.setAttribute("aria-current", "step");
  }

  /** @param {Place | null} place */
  #scrollTo(place) {
    this.#line(place)?.scrollIntoView({ block: "nearest" });
  }

  /** @param {Place | null} place */
  #line(place) {
    return place && this.#files.get(place.file)?.children[place.line - 1];
  }
}

/** @type {{ trace: Trace, sources: [string, string][] }} */
const pageData = JSON.parse(document.getElementById("data")?.textContent ?? "");
const sourcePane = new SourcePane(pageData.sources);
const pageView = new TraceView(sourcePane);
document.body.append(pageView.element, sourcePane.element);
pageView.show(pageData.trace);
pageView.focus();
