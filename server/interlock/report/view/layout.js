/**
 * Where the parts of the diagram go. A lane's inbox is on its left and its locks are on its right,
 * so that neither is ever in the other's way. Stores and tools have lanes to the right of the agents'.
 */

import { claimOf, recordsIn } from "./moment.js";

/** @import { Access, Hold, Interval, Pending, Reliance, Trace, Wait } from "./types" */

const ROW = 38;
export const GUTTER = 44;
export const BAR = 6;
const TRACK = 7;
const MOST_TRACKS = 4;
const LINE = 17;
const MARGIN = 10;
const WIDEST_LABEL = 520;
const MOST_LINES = 3;
const TIER = 24;
const CHIP = 18;
const WIDEST_CHIP = 260;

export class Layout {
  /**
   * @param {Trace} trace
   * @param {string[]} agents Those that get a lane.
   * @param {number} room The visible width.
   * @param {(text: string) => number} measure
   */
  constructor(trace, agents, room, measure) {
    this.measure = measure;
    this.agents = agents;
    this.steps = trace.steps;
    this.records = recordsIn(trace);
    const names = [...agents, ...this.records.map(({ name }) => name)];
    const widestName = Math.max(...names.map(measure)) * 1.16 + 12;
    this.lane = Math.floor(clamp((room - GUTTER) / names.length, clamp(widestName, 72, 130), 320));
    this.width = Math.max(GUTTER + this.lane * names.length, room);
    this.widestLabel = clamp(room - GUTTER - 2 * MARGIN, 120, WIDEST_LABEL);
    this.inbox = tracks(trace.messages, ({ receiver }) => this.x(receiver));
    const bars = [...trace.holds, ...trace.reliances, ...trace.pending].sort((a, b) => a.start - b.start);
    this.bars = tracks(bars, (bar) => this.laneOf(bar));
    this.labels = trace.steps.map(({ agent, text }, index) => {
      const tags = tagsOf(trace, index + 1).reduce((width, tag) => width + measure(tag.text) + 30, 0);
      return this.label(agent, measure(text) + tags + 12);
    });
    this.tops = [0, ROW];
    /** Under a step's words, each of its accesses has a tier, and so has all that it puts out of date. */
    this.tiers = /** @type {Map<Access | Reliance, number>} */ (new Map());
    this.accesses = Map.groupBy(trace.accesses, ({ step }) => step);
    const outdated = Map.groupBy(trace.reliances, (each) => each.is_outdated && each.start);
    for (const [index, { lines }] of this.labels.entries()) {
      let bottom = this.top(index + 1) + ROW + (lines - 1) * LINE;
      for (const each of [this.accesses.get(index + 1) ?? [], outdated.get(index + 1) ?? []].flat()) {
        this.tiers.set(each, bottom);
        bottom += TIER;
      }
      this.tops.push(bottom);
    }
    this.stepsEnd = this.top(trace.steps.length + 1) + (trace.messages.some(({ end }) => !end) ? 34 : 0);
    let bottom = this.stepsEnd + (trace.waits.length ? 30 : 0);
    this.waits = trace.waits.map((wait) => {
      const row = this.waitRow(wait, bottom);
      bottom = row.y + 14;
      return row;
    });
    this.height = bottom + 8;
  }

  /** @param {string} agent */
  x(agent) {
    return this.#laneX(this.agents.indexOf(agent));
  }

  /** A tool may have the name of an agent. @param {string} record A store or a tool. */
  recordX(record) {
    return this.#laneX(this.agents.length + this.records.findIndex(({ name }) => name === record));
  }

  /** @param {number} index */
  #laneX(index) {
    return GUTTER + index * this.lane + Math.min(this.lane / 2, 64);
  }

  /** The lane that a bar stands beside. @param {Hold | Reliance | Pending} bar */
  laneOf(bar) {
    if ("holder" in bar) return bar.is_tool ? this.recordX(bar.holder) : this.x(bar.holder);
    return "tool" in bar ? this.recordX(bar.tool) : this.x(bar.agent);
  }

  /** @param {number} position */
  top(position) {
    return this.tops[position] ?? this.tops.at(-1) ?? 0;
  }

  /** The height of a step's dot. @param {number} position */
  y(position) {
    return this.top(position) + 16;
  }

  /**
   * The height at which a step last reaches a store or tool, or else that of its dot.
   * @param {number} position
   * @param {string} [target] By default, any.
   */
  reach(position, target) {
    const access = this.accesses.get(position)?.findLast((each) => !target || each.target === target);
    return (access && this.tiers.get(access)) ?? this.y(position);
  }

  /** @param {Trace["messages"][number]} message */
  inboxX(message) {
    return this.x(message.receiver) - 17 - TRACK * (this.inbox.of.get(message) ?? 0);
  }

  /** Neighbours hang at different heights. @param {Trace["messages"][number]} message */
  unreadY(message) {
    return this.stepsEnd - 26 + 12 * ((this.inbox.of.get(message) ?? 0) % 2);
  }

  /** @param {Hold | Reliance | Pending} bar */
  barX(bar) {
    return this.laneOf(bar) + 8 + (BAR + 2) * (this.bars.of.get(bar) ?? 0);
  }

  /** An access's words, on the lane of its store or tool as far as there is room. @param {Access} access */
  chip(access) {
    const [first, last] = [this.x(this.steps[access.step - 1]?.agent ?? "") + 44, this.width - 4];
    const width = Math.min(this.measure(access.text) * 1.08 + 16, last - first, WIDEST_CHIP);
    const left = clamp(this.recordX(access.target) - width / 2, first, last - width);
    return { left, width, top: (this.tiers.get(access) ?? 0) - CHIP / 2 };
  }

  /** The words for something that goes out of date, beside its bar or across it. @param {Reliance} reliance */
  flag(reliance) {
    const width = Math.min(this.measure(claimOf(reliance)) + 8, this.widestLabel);
    const left = clamp(this.barX(reliance) + BAR, GUTTER, this.width - width - 4);
    return { left, width, top: (this.tiers.get(reliance) ?? 0) - CHIP / 2 };
  }

  /**
   * Beside the agent's lane: on the right if it fits there, or else where there is more room.
   * @param {string} agent
   * @param {number} wanted
   */
  label(agent, wanted) {
    const start = this.x(agent) + 9 + (BAR + 2) * (this.bars.count.get(this.x(agent)) ?? 0);
    const inbox = this.inbox.count.get(this.x(agent)) ?? 0;
    const end = this.x(agent) - (inbox ? 14 + TRACK * inbox : 9);
    const [after, before] = [this.width - start - 2, end - GUTTER];
    const onRight = after >= Math.min(wanted, this.widestLabel, before);
    const width = Math.min(onRight ? after : before, this.widestLabel);
    const side = onRight ? "left" : "right";
    return {
      box: { [side]: onRight ? start : this.width - end, "max-width": width },
      lines: Math.min(linesFor(wanted, width), MOST_LINES),
    };
  }

  /**
   * The words stand above the arrow, which is at `y`.
   * @param {Wait} wait
   * @param {number} top
   */
  waitRow(wait, top) {
    const wanted = this.measure(`${wait.agent} ${wait.text}`) * 1.04 + 20;
    const width = Math.min(wanted, this.widestLabel);
    const x = this.x(wait.agent);
    const looksLeft = wait.on.length > 0 && wait.on.every((other) => this.x(other) < x);
    const left = clamp(looksLeft ? x + 12 - width : x - 12, GUTTER, this.width - width - MARGIN);
    const height = linesFor(wanted, width) * LINE + 6;
    return { wait, box: { left, top, width, height }, y: top + height + 12 };
  }
}

/** What stands before a step's words. @param {Trace} trace @param {number} position */
export function tagsOf(trace, position) {
  const { fault, mark } = trace.steps[position - 1] ?? {};
  return [
    ...(mark ? [{ kind: "tag marked", text: mark }] : []),
    ...(fault ? [{ kind: "tag injected", text: `fault: ${fault.kind}` }] : []),
    ...(position === trace.fatal ? [{ kind: "tag", text: "goes wrong here" }] : []),
  ];
}

/**
 * Gives intervals that overlap on one lane different tracks, as far as there are tracks.
 * @template {Interval} Item
 * @param {Item[]} items In the order in which they start.
 * @param {(item: Item) => number} laneOf
 */
function tracks(items, laneOf) {
  /** @type {Map<number, number[]>} */
  const busyUntil = new Map();
  /** @type {Map<Item, number>} */
  const of = new Map();
  for (const item of items) {
    const ends = busyUntil.get(laneOf(item)) ?? [];
    const free = ends.findIndex((end) => end <= item.start);
    const track = free >= 0 ? free : Math.min(ends.length, MOST_TRACKS - 1);
    ends[track] = Math.max(ends[track] ?? 0, item.end ?? Infinity);
    busyUntil.set(laneOf(item), ends);
    of.set(item, track);
  }
  return { of, count: new Map([...busyUntil].map(([lane, ends]) => [lane, ends.length])) };
}

/** Lines break between words, so they are not quite filled. @param {number} wanted @param {number} width */
function linesFor(wanted, width) {
  return wanted > width ? Math.ceil(wanted / (width * 0.8)) : 1;
}

/** @param {number} value @param {number} least @param {number} most */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(value, most));
}
