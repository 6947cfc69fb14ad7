/** The topology view's page. It keeps the last good picture while the files are broken. */

import { button, html, measurer, placed, svg } from "../../server/interlock/report/view/dom.js";
import { arrange, type Part } from "./arrange";
import type { FromTopology, Graph, Shared, ToTopology } from "./graph";

const ARROWHEAD = { markerWidth: 9, markerHeight: 8, refX: 9, refY: 4, markerUnits: "userSpaceOnUse" };

const editor = acquireVsCodeApi();
const tell = (message: FromTopology) => editor.postMessage(message);
const banner = html("div", { class: "notice", role: "alert" });
const picture = html("div", { class: "picture" });
const frame = html("main", {}, picture);
const shelf = html("section", { class: "shelf", "aria-label": "Resources" });
const magnifier = button({ class: "magnifier" }, toggleSize);
const parts = new Map<Element, Part>();
let fullSize = false;
let shown: Graph | undefined;

function receive(message: ToTopology): void {
  banner.replaceChildren();
  if ("problem" in message) {
    banner.append(shown ? "This is the last good picture. " : "", message.problem);
    return;
  }
  const { graph } = message;
  for (const resource of graph.resources) {
    resource.users ??= shown?.resources.find(({ id }) => id === resource.id)?.users ?? null;
  }
  const known = (agents?: string[] | null) =>
    agents?.filter((id) => graph.agents.some((each) => each.id === id)) ?? null;
  const earlier: Shared[] = shown ? [...shown.stores, ...shown.tools] : [];
  for (const shared of [...graph.stores, ...graph.tools]) {
    const old = earlier.find(({ id }) => id === shared.id);
    shared.users ??= known(old?.users);
    shared.changers ??= known(old?.changers);
  }
  if (JSON.stringify(graph) !== JSON.stringify(shown)) draw(graph);
  shown = graph;
}

function draw(graph: Graph): void {
  const { boxes, arrows, width, height } = arrange(graph, measurer(picture));
  const heads = ["channel", "store", "tool"].map((kind) =>
    svg(
      "marker",
      { id: `to-${kind}`, orient: "auto-start-reverse", ...ARROWHEAD },
      svg("path", { d: "M0 0l9 4-9 4z" }),
    ),
  );
  const lines = svg("svg", { width, height, "aria-hidden": "true" }, ...heads);
  parts.clear();
  for (const { part, look, path } of arrows) {
    const head = `url(#to-${part.kind})`;
    const ends = { "marker-start": look === "two-way" ? head : "none", "marker-end": head };
    parts.set(
      lines.appendChild(svg("path", { class: `arrow of-${part.kind} ${look}`, d: path, ...ends })),
      part,
    );
  }
  placed(picture, { width, height }).replaceChildren(lines);
  for (const box of boxes) {
    const { x, y, width, height } = box;
    picture.append(placed(partElement(box), { left: x - width / 2, top: y - height / 2, width, height }));
  }
  shelf.replaceChildren(...graph.resources.map(resourcePart).map(partElement));
  fit();
}

/** Lines from each resource to its users would cross everything, so it names them instead. */
function resourcePart({ id, units, users, at }: Graph["resources"][number]): Part {
  const sort = units === null ? "lock" : `counter of ${units}`;
  const note = users ? `${sort}, used by ${users.join(", ") || "nobody"}` : sort;
  return { kind: "resource", id, notes: [note], description: `${id}: ${note}`, at, agents: users ?? [] };
}

function partElement(part: Part): HTMLElement {
  const { kind, id, notes, description, at } = part;
  const attributes = { class: kind, title: description, "aria-label": description };
  const words = [html("b", {}, id), ...notes.map((note) => html("small", {}, note))];
  const element = button(attributes, () => tell({ type: "reveal", place: at }), ...words);
  for (const event of ["pointerenter", "focus"]) element.addEventListener(event, () => spotlight(part));
  for (const event of ["pointerleave", "blur"]) element.addEventListener(event, () => spotlight());
  parts.set(element, part);
  return element;
}

/** Fades all that has nothing to do with the chosen part. */
function spotlight(chosen?: Part): void {
  for (const [element, part] of parts) element.classList.toggle("faded", !!chosen && !touches(chosen, part));
}

function touches(chosen: Part, part: Part): boolean {
  if (chosen.kind === "agent") return part.kind === "agent" || part.agents.includes(chosen.id);
  return part === chosen || (part.kind === "agent" && chosen.agents.includes(part.id));
}

/** A picture that is too wide shrinks to fit, unless the user has asked for its full size. */
function fit(): void {
  const zoom = frame.clientWidth / Number.parseFloat(picture.style.width);
  magnifier.hidden = !(zoom < 1);
  magnifier.textContent = fullSize ? "Fit to width" : "Full size";
  picture.style.zoom = zoom < 1 && !fullSize ? String(zoom) : "1";
}

function toggleSize(): void {
  fullSize = !fullSize;
  fit();
}

document.body.append(banner, magnifier, frame, shelf);
new ResizeObserver(fit).observe(frame);
window.addEventListener("message", (event) => receive(event.data));
tell({ type: "ready" });
