/** Turns agents, channels, stores and tools into boxes and arrows, which dagre places. */

import { graphlib, layout } from "@dagrejs/dagre";
import type { Place } from "../../server/interlock/report/view/types";
import type { Graph, Shared } from "./graph";

export interface Part {
  kind: "agent" | "channel" | "resource" | "store" | "tool";
  id: string;
  notes: string[];
  /** In full, for a tooltip or a screen reader. */
  description: string;
  at: Place;
  /** The agents that it joins. */
  agents: string[];
}

type Point = { x: number; y: number };
type Look = "one-way" | "two-way" | "alters";
type Box = Part & Point & { width: number; height: number };

const WIDEST = 200;
const LINE = 15;
const MOST_LABELS = 5;
const PADDING = { agent: 32, channel: 8, resource: 8, store: 20, tool: 20 };
const EFFECTS = {
  none: "lookup tool",
  repeatable: "tool",
  "at-most-once": "at-most-once tool",
  idempotent: "idempotent tool",
};

export function arrange({ agents, channels, stores, tools }: Graph, measure: (text: string) => number) {
  const graph = new graphlib.Graph({ multigraph: true });
  graph.setGraph({ nodesep: 16, edgesep: 8, ranksep: 70, marginx: 14, marginy: 14 });
  const boxes: Box[] = [];
  const edges: { part: Part; look: Look; route: { points?: Point[] } }[] = [];
  const addBox = (part: Part): Box => {
    const widest = Math.max(measure(part.id) * 1.15, ...part.notes.map(measure));
    const padding = PADDING[part.kind];
    const size = {
      width: Math.min(widest + padding, WIDEST),
      height: LINE * part.notes.length + 14 + padding,
    };
    const box = { ...part, ...size, x: 0, y: 0 };
    boxes.push(box);
    return box;
  };
  // Keys are numbered, since the library keeps them in plain objects.
  const key = (agent: string) => `n${agents.findIndex(({ id }) => id === agent)}`;
  const addEdge = (from: string, to: string, part: Part, route: object = {}, look: Look = "one-way") => {
    graph.setEdge(from, to, route, `e${edges.length}`);
    edges.push({ part, look, route });
  };

  for (const { id, service, at } of agents) {
    const [description, notes] = service ? [`service ${id}`, ["service"]] : [`agent ${id}`, []];
    graph.setNode(key(id), addBox({ kind: "agent", id, notes, description, at, agents: [id] }));
  }
  for (const [index, { id, from, to, labels, at }] of channels.entries()) {
    const description = `channel ${id}, from ${from.join(", ")} to ${to.join(", ")}: ${labels.join(", ")}`;
    const box = addBox({
      kind: "channel",
      id,
      notes: few(labels),
      description,
      at,
      agents: [...from, ...to],
    });
    if (from[0] && to[0] && from[0] !== to[0] && box.agents.length === 2) {
      // As the label of its one edge, it sits between its two agents.
      addEdge(key(from[0]), key(to[0]), box, Object.assign(box, { labelpos: "c" }));
    } else {
      graph.setNode(`c${index}`, box);
      for (const sender of from) addEdge(key(sender), `c${index}`, box);
      for (const receiver of to) addEdge(`c${index}`, key(receiver), box);
    }
  }
  for (const [index, store] of stores.entries()) {
    const notes = [store.retractable ? "retractable store" : "store"];
    const box = addBox(sharedPart("store", store, notes, ["read", "written"]));
    graph.setNode(`s${index}`, box);
    for (const agent of box.agents) {
      if (!store.changers?.includes(agent)) addEdge(`s${index}`, key(agent), box);
      else addEdge(key(agent), `s${index}`, box, {}, store.users?.includes(agent) ? "two-way" : "one-way");
    }
  }
  for (const [index, tool] of tools.entries()) {
    const notes = [EFFECTS[tool.effect], ...(tool.may_time_out ? ["may time out"] : [])];
    const box = addBox(sharedPart("tool", tool, notes, ["used", "changed"]));
    graph.setNode(`t${index}`, box);
    for (const agent of tool.users ?? []) addEdge(key(agent), `t${index}`, box);
    for (const agent of tool.changers ?? []) addEdge(key(agent), `t${index}`, box, {}, "alters");
  }

  layout(graph);
  const arrows = edges.map(({ part, look, route }) => ({
    part,
    look,
    path: curve(route.points ?? [], boxes),
  }));
  const { width = 0, height = 0 } = graph.graph();
  return { boxes, arrows, width, height };
}

function sharedPart(kind: Part["kind"], shared: Shared, sort: string[], verbs: [string, string]): Part {
  const { id, users, changers, at } = shared;
  const uses = [users, changers].flatMap((who, index) =>
    who?.length ? `${verbs[index]} by ${who.join(", ")}` : [],
  );
  const [notes, agents] = [[...sort, ...uses], [...new Set([...(users ?? []), ...(changers ?? [])])]];
  return { kind, id, notes, description: `${id}: ${notes.join("; ")}`, at, agents };
}

function few(labels: string[]): string[] {
  const rest = labels.length - MOST_LABELS + 1;
  return rest > 1 ? [...labels.slice(0, MOST_LABELS - 1), `and ${rest} more`] : labels;
}

/** It runs straight through each row of boxes, and bends only between rows, so it passes behind no other box. */
function curve([start, ...rest]: Point[], boxes: Box[]): string {
  if (!start) return "";
  let [path, from] = [`M${start.x} ${start.y}`, start];
  for (const [index, { x, y }] of rest.entries()) {
    const row = index + 1 < rest.length ? boxes.filter((box) => Math.abs(box.y - y) < 1) : [];
    const half = (Math.max(0, ...row.map(({ height }) => height)) / 2) * Math.sign(y - from.y);
    const middle = (from.y + y - half) / 2;
    const leave = index === 0 ? from : { x: from.x, y: middle };
    const arrive =
      index + 1 === rest.length ? { x: (from.x + x) / 2, y: (middle + y) / 2 } : { x, y: middle };
    path += `C${leave.x} ${leave.y} ${arrive.x} ${arrive.y} ${x} ${y - half}${half ? `V${y + half}` : ""}`;
    from = { x, y: y + half };
  }
  return path;
}
