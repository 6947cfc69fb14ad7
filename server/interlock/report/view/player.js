/** First, previous, play, next and last, by mouse and by keyboard. */

import { button, html, icon } from "./dom.js";

const PACE = 900;
const PAGE = 10;

export class Player {
  element = html("div", { class: "player", role: "group", "aria-label": "Player" });
  #slider = html("input", { type: "range", min: "0", "aria-label": "Step" });
  #count = html("span", { class: "count" });
  #play = button({ class: "tool" }, () => this.#toggle());
  #position = 0;
  #last = 0;
  /** @type {number | undefined} */
  #timer;

  /** @param {(position: number) => void} go */
  constructor(go) {
    this.go = go;
    /** @param {Parameters<typeof icon>[0]} name @param {string} label @param {string} key @param {number} by */
    const tool = (name, label, key, by) =>
      button(
        { class: "tool", "aria-label": label, title: `${label} (${key})` },
        () => this.#skip(by),
        icon(name),
      );
    this.element.append(
      tool("first", "First", "Home", -Infinity),
      tool("previous", "Previous", "←", -1),
      this.#play,
      tool("next", "Next", "→", 1),
      tool("last", "Last", "End", Infinity),
      this.#slider,
      this.#count,
    );
    this.#slider.addEventListener("input", () => this.#skip(this.#slider.valueAsNumber - this.#position));
    this.pause();
  }

  /** @param {number} position @param {number} last @param {number} skipped */
  show(position, last, skipped) {
    [this.#position, this.#last] = [position, last];
    this.#slider.max = String(last);
    this.#slider.value = String(position);
    this.#count.textContent = `Step ${skipped + position} of ${skipped + last}`;
    if (position === last) this.pause();
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    /** @type {Record<string, number>} */
    const skips = {
      ArrowLeft: -1,
      ArrowUp: -1,
      ArrowRight: 1,
      ArrowDown: 1,
      PageUp: -PAGE,
      PageDown: PAGE,
      Home: -Infinity,
      End: Infinity,
    };
    const by = skips[event.key];
    if (by) this.#skip(by);
    else if (event.key === " " && !(event.target instanceof HTMLButtonElement)) this.#toggle();
    else return;
    event.preventDefault();
  }

  pause() {
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#label("play", "Play");
  }

  /** @param {number} by */
  #skip(by) {
    this.pause();
    this.go(this.#position + by);
  }

  #toggle() {
    if (this.#timer) return this.pause();
    this.#timer = setInterval(() => this.go(this.#position + 1), PACE);
    this.#label("pause", "Pause");
    this.go(this.#position === this.#last ? 0 : this.#position + 1);
  }

  /** @param {"play" | "pause"} name @param {string} label */
  #label(name, label) {
    this.#play.replaceChildren(icon(name));
    this.#play.setAttribute("aria-label", label);
    this.#play.title = `${label} (Space)`;
  }
}
