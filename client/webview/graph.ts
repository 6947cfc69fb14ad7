/** What the topology view is given, and what it says. */

import type { Place } from "../../server/interlock/report/view/types";

export interface Graph {
  agents: { id: string; service: boolean; at: Place }[];
  channels: { id: string; from: string[]; to: string[]; labels: string[]; at: Place }[];
  /** `units` is null for a lock, and `users` while the protocol has an error. */
  resources: { id: string; units: number | null; users: string[] | null; at: Place }[];
}

export type ToTopology = { graph: Graph } | { problem: string };
export type FromTopology = { type: "ready" } | { type: "reveal"; place: Place };
