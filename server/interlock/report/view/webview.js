/** The view inside an editor, which shows the source and answers "what if". */

import { button, html } from "./dom.js";
import { TRACE_VERSION, TraceView } from "./view.js";
import { Walker } from "./walker.js";

/** @import { FromWebview, Notice, Run, ToWebview } from "./types" */

const editor = acquireVsCodeApi();
const tell = (/** @type {FromWebview} */ message) => editor.postMessage(message);

const banner = html("div", { class: "notice", role: "alert" });
const view = new TraceView({
  follow(focus, redrawn) {
    walker.refresh();
    tell({ type: "follow", focus, redrawn });
  },
  reveal: (place) => tell({ type: "reveal", place }),
});
const walker = new Walker(view, (choices) => tell({ type: "walk", choices }));

/** @type {Notice | null} */
let standingNotice = null;

/** @param {Notice | null} notice */
function announce(notice) {
  const offer = notice?.offer;
  banner.replaceChildren(...(notice ? [html("span", {}, notice.text)] : []));
  if (offer) banner.append(button({ class: "primary" }, () => tell({ type: "accept", offer }), offer));
}

/** @param {Run | null} run */
function open(run) {
  const readable = run?.trace.version === TRACE_VERSION;
  standingNotice =
    run && !readable ? { text: "The server is newer than this extension. Update the extension." } : null;
  announce(standingNotice);
  if (readable) walker.open(run);
  else view.hide();
}

/** @param {ToWebview} message */
function receive(message) {
  switch (message.type) {
    case "open":
      return open(message.run);
    case "recorded":
      // A recording has no choices to walk on from.
      view.tools.remove();
      return view.extend(message.trace);
    case "audited":
      view.tools.remove();
      return view.show(message.trace, { position: message.trace.fatal ?? Infinity, everyone: true });
    case "walked":
      announce(standingNotice);
      return walker.answer(message.walk);
    case "refused":
      announce({ ...standingNotice, text: message.reason });
      return walker.answer(undefined);
    case "notice":
      standingNotice = message.notice;
      return announce(standingNotice);
  }
}

view.hide();
document.body.append(banner, view.element);
window.addEventListener("message", (event) => receive(event.data));
tell({ type: "ready" });
