/** The stress view's page: the conclusion and the table of single faults, over the trace view. */

import { button, html } from "../../server/interlock/report/view/dom.js";
import type { Trace } from "../../server/interlock/report/view/types";
import { TraceView } from "../../server/interlock/report/view/view.js";
import type { FromStress, SingleFault, Stressed, ToStress } from "./stressed";

const TABLES = { Channel: ["drop", "duplicate", "overtake"], Agent: ["crash"], Tool: ["timeout"] };

const editor = acquireVsCodeApi();
const tell = (message: FromStress) => editor.postMessage(message);
const banner = html("div", { class: "notice", role: "alert" });
const summary = html("section", { class: "summary", "aria-label": "Stress test" });
const view = new TraceView({
  follow: (focus) => tell({ type: "follow", focus }),
  reveal: (place) => tell({ type: "reveal", place }),
});

function receive(message: ToStress): void {
  banner.replaceChildren();
  if ("stressed" in message) {
    draw(message.stressed);
  } else if (message.stale) {
    const again = button({ class: "primary" }, () => tell({ type: "again" }), "Stress it again");
    banner.append(html("span", {}, "The files have changed since this test."), again);
  }
}

function draw({ verdict, conclusion, trace, notes, single_faults: singles }: Stressed): void {
  const back = button({ hidden: "" }, () => trace && show(trace), "Back to the cheapest");
  const show = (shown: Trace, chosen?: Element) => {
    for (const cell of summary.querySelectorAll("[aria-pressed]")) {
      cell.setAttribute("aria-pressed", String(cell === chosen));
    }
    back.hidden = !(chosen && trace);
    view.show(shown);
  };
  const tables = Object.entries(TABLES).map(([title, kinds]) => table(title, kinds, singles, show));
  summary.dataset.verdict = verdict;
  summary.replaceChildren(
    html("p", { class: "conclusion" }, html("span", { class: "badge" }, verdict), " ", conclusion, " ", back),
    ...notes.map(({ text, at }) => {
      const link = button(
        { class: "link" },
        () => tell({ type: "reveal", place: at }),
        `${at.file}:${at.line}`,
      );
      return html("p", { class: "note" }, link, " ", text);
    }),
  );
  if (singles.length) {
    const legend = singles.some(({ bounded }) => bounded) && html("small", {}, "* only up to the bound");
    const title = html("summary", {}, "Each fault, once and alone");
    summary.append(html("details", { open: "" }, title, html("div", { class: "tables" }, ...tables), legend));
  }
  if (trace) show(trace);
  else view.hide();
}

type Show = (trace: Trace, chosen: Element) => void;

function table(title: string, kinds: string[], singles: SingleFault[], show: Show): HTMLElement | false {
  const own = singles.filter(({ kind }) => kinds.includes(kind));
  const rows = [...new Set(own.map(({ target }) => target))].map((target) => {
    const found = kinds.map((kind) => own.find((single) => single.kind === kind && single.target === target));
    return html("tr", {}, html("th", { scope: "row" }, target), ...found.map((each) => cell(each, show)));
  });
  const head = html("tr", {}, ...[title, ...kinds].map((word) => html("th", { scope: "col" }, word)));
  return own.length > 0 && html("table", {}, html("thead", {}, head), html("tbody", {}, ...rows));
}

function cell(single: SingleFault | undefined, show: Show): HTMLElement {
  if (!single) return html("td", { class: "impossible" }, "ruled out");
  const { outcome, bounded, code, message, trace, cost } = single;
  const attributes = { class: outcome, title: message ?? "" };
  const price = cost !== 1 && html("small", {}, ` (cost ${cost})`);
  if (!trace) return html("td", attributes, bounded ? `${outcome}*` : outcome, price);
  const link: Element = button({ class: "link", "aria-pressed": "false" }, () => show(trace, link), code);
  return html("td", attributes, link, price);
}

view.hide();
document.body.append(banner, summary, view.element);
window.addEventListener("message", (event) => receive(event.data));
tell({ type: "ready" });
