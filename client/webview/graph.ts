/** What the topology view is given, and what it says. */

import type { Place } from "../../server/interlock/report/view/types";

export interface Graph {
  agents: { id: string; service: boolean; at: Place }[];
  channels: { id: string; from: string[]; to: string[]; labels: string[]; at: Place }[];
  /** `units` is null for a lock, and `users` while the protocol has an error. */
  resources: { id: string; units: number | null; users: string[] | null; at: Place }[];
  stores: (Shared & { retractable: boolean })[];
  tools: (Shared & {
    effect: "none" | "repeatable" | "at-most-once" | "idempotent";
    may_time_out: boolean;
  })[];
}

/** A store or a tool. The lists are null while the protocol has an error. */
export interface Shared {
  id: string;
  /** Who reads the store, or chooses or calls the tool. */
  users: string[] | null;
  /** Who writes to the store, or changes or removes the tool. */
  changers: string[] | null;
  at: Place;
}

export type ToTopology = { graph: Graph } | { problem: string };
export type FromTopology = { type: "ready" } | { type: "reveal"; place: Place };
