/** Turns a topology into boxes and lines, which dagre places. */

import { graphlib, layout } from "@dagrejs/dagre";
import type { Place } from "../../server/interlock/report/view/types";
import type { Graph } from "./graph";

export interface Box {
  kind: "agent" | "channel" | "resource";
  id: string;
  note: string;
  /** In full, for a tooltip or a screen reader. */
  description: string;
  at: Place;
  /** The agents that it joins. */
  agents: string[];
  width: number;
  height: number;
  x?: number;
  y?: number;
}

export interface Line {
  /** The channel or resource that it belongs to. */
  box: Box;
  agents: string[];
  points: { x: number; y: number }[];
}

const WIDEST = 190;

export function arrange({ agents, channels, resources }: Graph, measure: (text: string) => number) {
  const sized = (box: Omit<Box, "width" | "height">): Box => {
    const width = Math.min(Math.max(measure(box.id) * 1.12, measure(box.note)) + 24, WIDEST);
    return { ...box, width, height: box.note || box.kind === "agent" ? 40 : 26 };
  };
  const graph = new graphlib.Graph({ multigraph: true });
  graph.setGraph({ nodesep: 18, edgesep: 12, ranksep: 56, marginx: 16, marginy: 16 });
  const boxes: Box[] = [];
  const edges: { box: Box; agents: string[]; edge: Partial<Line> }[] = [];
  // Keys are numbered, since the library keeps them in plain objects.
  const key = (agent: string) => `n${agents.findIndex(({ id }) => id === agent)}`;
  const addNode = (box: Box) => {
    graph.setNode(`n${boxes.length}`, box);
    return `n${boxes.push(box) - 1}`;
  };
  const addEdge = (from: string, to: string, box: Box, joined: string[], edge: object = {}) => {
    graph.setEdge(from, to, edge, `e${edges.length}`);
    edges.push({ box, agents: joined, edge });
  };

  for (const { id, service, at } of agents) {
    const description = `${service ? "service" : "agent"} ${id}`;
    addNode(sized({ kind: "agent", id, note: service ? "service" : "", description, at, agents: [id] }));
  }
  for (const { id, from, to, labels, at } of channels) {
    const note = labels.join(", ");
    const description = `channel ${id}, from ${from.join(", ")} to ${to.join(", ")}: ${note}`;
    const box = sized({ kind: "channel", id, note, description, at, agents: [...from, ...to] });
    if (from[0] && to[0] && box.agents.length === 2) {
      // As the label of its one edge, it sits between its two agents.
      boxes.push(box);
      addEdge(key(from[0]), key(to[0]), box, box.agents, Object.assign(box, { labelpos: "c", weight: 3 }));
    } else {
      const hub = addNode(box);
      for (const sender of from) addEdge(key(sender), hub, box, [sender, ...to]);
      for (const receiver of to) addEdge(hub, key(receiver), box, [...from, receiver]);
    }
  }
  for (const { id, units, users, at } of resources) {
    const note = units === null ? "lock" : `counter of ${units}`;
    const description = `${note}: ${id}${users?.length ? `, used by ${users.join(", ")}` : ""}`;
    const box = sized({ kind: "resource", id, note, description, at, agents: users ?? [] });
    const hub = addNode(box);
    for (const user of box.agents) addEdge(key(user), hub, box, [user]);
  }

  layout(graph);
  const lines = edges.map(({ box, agents, edge }): Line => ({ box, agents, points: edge.points ?? [] }));
  const { width = 0, height = 0 } = graph.graph();
  return { boxes, lines, width, height };
}
