/** What the view is given. Steps count from 1, and position 0 is before the first. */

export interface Place {
  file: string;
  line: number;
  /** In a workflow, which may be all one line: what to select, as in LSP. */
  range?: Record<"start" | "end", { line: number; character: number }>;
}

export interface Trace {
  version: number;
  caption: Caption;
  agents: { name: string; at: Place | null }[];
  entries: Entry[];
  steps: Step[];
  messages: Message[];
  holds: Hold[];
  accesses: Access[];
  pending: Pending[];
  reliances: Reliance[];
  /** Who cannot move after the last step. */
  waits: Wait[];
  /** Agents that each wait for the next, and the last for the first. */
  cycle: string[];
  /** The step that is the fault, or makes it certain. */
  fatal: number | null;
  /** The step from which the rest repeat for ever. */
  loop: number | null;
  /** How many steps of a long recording come before the first. Only the numbers that are shown count them. */
  skipped?: number;
  /** The agents are a workflow's nodes, and each step's `changes` are its own input, output and error. */
  of_workflow?: boolean;
}

export interface Caption {
  tone: "fault" | "warning" | "success" | "open";
  label: string;
  message: string;
  detail: string;
  at: Place | null;
}

export interface Entry {
  name: string;
  kind: "channel" | "lock" | "counter" | "store" | "tool" | "variable";
  initial: string;
}

export interface Step {
  agent: string;
  text: string;
  at: Place | null;
  /** Where the agent stands afterwards. */
  next: Place | null;
  finishes: boolean;
  /** A receive times out, or a lock that is tried is held. */
  gives_up: boolean;
  /** The step is not the agent's doing, but a fault that a stress test injected. */
  fault?: Fault | null;
  /** In a recording: the monitor rejected it; would have, but only observes; or the agent died or gave up. */
  mark?: "rejected" | "observed" | "left" | "contract" | null;
  changes: [name: string, value: string][];
}

export interface Fault {
  kind: "drop" | "duplicate" | "overtake" | "crash" | "timeout";
  /** The id of a channel, agent or tool. */
  target: string;
  cost: number;
}

/** Something that lasts from one step to a later one, or past the last. */
export interface Interval {
  start: number;
  end: number | null;
}

export interface Message extends Interval {
  channel: string;
  text: string;
  sender: string;
  receiver: string;
  /** It is dropped at `end`, is the extra copy that a duplication made, or overtakes another. */
  fault?: Fault["kind"] | null;
}

export interface Hold extends Interval {
  resource: string;
  agent: string;
}

/** Something that passes between a step's agent and a store or tool. */
export interface Access {
  step: number;
  target: string;
  /**
   * The agent learns something; changes something, or has an effect; repeats an effect; asks with no effect
   * so far; or gets no answer.
   */
  way: "look" | "change" | "repeat" | "ask" | "silence";
  text: string;
}

/** An effect that is issued, and has not completed. */
export interface Pending extends Interval {
  tool: string;
  key: string;
  agent: string;
}

/** What an agent goes by. When that goes out of date, this ends and an outdated one starts. */
export interface Reliance extends Interval {
  /** An agent, or a tool that was called on the strength of a write that is retracted. */
  holder: string;
  is_tool: boolean;
  /** The store or tool that is relied on. */
  target: string;
  text: string;
  is_outdated: boolean;
}

export interface Wait {
  agent: string;
  text: string;
  on: string[];
  at: Place | null;
}

/** What to point out in the source at one position. */
export interface Focus {
  current: Place | null;
  marks: { at: Place; text: string; stuck: boolean }[];
}

/** Whatever shows the source beside the view. */
export interface Host {
  /** If the view was only `redrawn`, the move is not the user's. */
  follow(focus: Focus, redrawn: boolean): void;
  reveal(place: Place): void;
}

/** A trace of one text, with the choices that lead through it: the start, then one for each step. */
export interface Run {
  trace: Trace;
  choices: string[];
}

export interface Walk extends Run {
  options: { choice: string; agent: string | null; text: string; at: Place | null }[];
  /** Some options were left out. */
  more: boolean;
}

export interface Notice {
  text: string;
  /** The title of a button that offers another run. */
  offer?: string;
}

export type ToWebview =
  | { type: "open"; run: Run | Walk | null }
  | { type: "recorded"; trace: Trace }
  | { type: "audited"; trace: Trace }
  | { type: "walked"; walk: Walk }
  | { type: "refused"; reason: string }
  | { type: "notice"; notice: Notice | null };

export type FromWebview =
  | { type: "ready" }
  | { type: "accept"; offer: string }
  | { type: "follow"; focus: Focus; redrawn: boolean }
  | { type: "reveal"; place: Place }
  | { type: "walk"; choices: string[] };
