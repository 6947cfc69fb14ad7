/** The topology view's page. It keeps the last good picture while the files are broken. */

import { button, html, measurer, placed, svg } from "../../server/interlock/report/view/dom.js";
import { arrange, type Box, type Line } from "./arrange";
import type { FromTopology, Graph, ToTopology } from "./graph";

const SMALLEST_ZOOM = 0.75;

const editor = acquireVsCodeApi();
const tell = (message: FromTopology) => editor.postMessage(message);
const banner = html("div", { class: "notice", role: "alert" });
const picture = html("div", { class: "picture" });
const frame = html("main", {}, picture);
let shown: Graph | undefined;

function receive(message: ToTopology) {
  if ("problem" in message) {
    return banner.replaceChildren(`${shown ? "This is the last good picture. " : ""}${message.problem}`);
  }
  const { graph } = message;
  const agents = graph.agents.map(({ id }) => id);
  const unread = graph.resources.filter(({ users }) => users === null);
  for (const resource of unread) {
    const known = shown?.resources.find(({ id }) => id === resource.id)?.users ?? [];
    resource.users = known.filter((user) => agents.includes(user));
  }
  banner.replaceChildren(
    ...(unread.length ? ["Who uses each resource is updated once the protocol has no errors."] : []),
  );
  if (JSON.stringify(graph) !== JSON.stringify(shown)) draw(graph);
  shown = graph;
}

function draw(graph: Graph): void {
  const { boxes, lines, width, height } = arrange(graph, measurer(picture));
  const parts = new Map<Element, Box | Line>();
  /** Fades all that has nothing to do with one box. */
  const spotlight = (chosen?: Box) => {
    for (const [element, part] of parts)
      element.classList.toggle("faded", !!chosen && !touches(chosen, part));
  };
  for (const line of lines) parts.set(lineElement(line), line);
  const head = svg("path", { d: "M0 0l8 4-8 4z" });
  const marker = {
    id: "head",
    markerWidth: 8,
    markerHeight: 8,
    refX: 8,
    refY: 4,
    orient: "auto",
    markerUnits: "userSpaceOnUse",
  };
  picture.replaceChildren(
    svg("svg", { width, height, "aria-hidden": "true" }, svg("marker", marker, head), ...parts.keys()),
  );
  for (const box of boxes) {
    const element = boxElement(box);
    for (const event of ["pointerenter", "focus"]) element.addEventListener(event, () => spotlight(box));
    for (const event of ["pointerleave", "blur"]) element.addEventListener(event, () => spotlight());
    parts.set(element, box);
    picture.append(element);
  }
  placed(picture, { width, height });
  fit();
}

function touches(chosen: Box, part: Box | Line): boolean {
  const box = "box" in part ? part.box : part;
  if (chosen.kind === "agent") return box.kind === "agent" || part.agents.includes(chosen.id);
  return box === chosen || (box.kind === "agent" && chosen.agents.includes(box.id));
}

function boxElement({ kind, id, note, description, at, x = 0, y = 0, width, height }: Box): HTMLElement {
  const attributes = { class: kind, title: description, "aria-label": description };
  const go = () => tell({ type: "reveal", place: at });
  const element = button(attributes, go, html("b", {}, id), note && html("small", {}, note));
  return placed(element, { left: x - width / 2, top: y - height / 2, width, height });
}

/** A curve that rounds each corner of the route. */
function lineElement({ box, points }: Line): Element {
  const pieces = points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) return `${index ? "L" : "M"}${x} ${y}`;
    return `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`;
  });
  return svg("path", { class: box.kind, d: pieces.join("") });
}

function fit(): void {
  const zoom = frame.clientWidth / Number.parseFloat(picture.style.width);
  picture.style.zoom = String(Math.min(Math.max(zoom, SMALLEST_ZOOM), 1));
}

document.body.append(banner, frame);
new ResizeObserver(fit).observe(frame);
window.addEventListener("message", (event) => receive(event.data));
tell({ type: "ready" });
