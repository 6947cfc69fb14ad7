/** What the stress view is given, and what it says. */

import type { Fault, Focus, Place, Trace } from "../../server/interlock/report/view/types";

export interface SingleFault extends Fault {
  outcome: "breaks" | "contained" | "impossible" | "unknown";
  /** Nothing breaks, but that is known only up to the bound. */
  bounded: boolean;
  code: string | null;
  message: string | null;
  trace: Trace | null;
}

export interface Stressed {
  revision: string;
  verdict: "verified" | "violated" | "invalid" | "inconclusive";
  conclusion: string;
  /** Of the cheapest break. */
  trace: Trace | null;
  notes: { text: string; at: Place }[];
  single_faults: SingleFault[];
}

export type ToStress = { stressed: Stressed } | { stale: boolean };
export type FromStress =
  { type: "ready" } | { type: "again" } | { type: "follow"; focus: Focus } | { type: "reveal"; place: Place };
