/**
 * Where the parts of the diagram go. A lane's inbox is on its left and its locks are on its right,
 * so that neither is ever in the other's way.
 */

/** @import { Interval, Trace, Wait } from "./types" */

const ROW = 38;
export const GUTTER = 44;
export const BAR = 6;
const TRACK = 7;
const MOST_TRACKS = 4;
const LINE = 17;
const MARGIN = 10;
const WIDEST_LABEL = 520;
const MOST_LINES = 3;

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
    const widestName = Math.max(...agents.map(measure)) * 1.16 + 12;
    this.lane = Math.floor(clamp((room - GUTTER) / agents.length, clamp(widestName, 72, 130), 320));
    this.width = Math.max(GUTTER + this.lane * agents.length, room);
    this.widestLabel = clamp(room - GUTTER - 2 * MARGIN, 120, WIDEST_LABEL);
    this.inbox = tracks(trace.messages, ({ receiver }) => receiver);
    this.bars = tracks(trace.holds, ({ agent }) => agent);
    this.labels = trace.steps.map(({ agent, text }, index) => {
      const tags = tagsOf(trace, index + 1).reduce((width, tag) => width + measure(tag.text) + 30, 0);
      return this.label(agent, measure(text) + tags + 12);
    });
    this.tops = [0, ROW];
    for (const { lines } of this.labels) this.tops.push((this.tops.at(-1) ?? 0) + ROW + (lines - 1) * LINE);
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
    return GUTTER + this.agents.indexOf(agent) * this.lane + Math.min(this.lane / 2, 64);
  }

  /** @param {number} position */
  top(position) {
    return this.tops[position] ?? this.tops.at(-1) ?? 0;
  }

  /** The height of a step's dot. @param {number} position */
  y(position) {
    return this.top(position) + 16;
  }

  /** @param {Trace["messages"][number]} message */
  inboxX(message) {
    return this.x(message.receiver) - 17 - TRACK * (this.inbox.of.get(message) ?? 0);
  }

  /** Neighbours hang at different heights. @param {Trace["messages"][number]} message */
  unreadY(message) {
    return this.stepsEnd - 26 + 12 * ((this.inbox.of.get(message) ?? 0) % 2);
  }

  /** @param {Trace["holds"][number]} hold */
  barX(hold) {
    return this.x(hold.agent) + 8 + (BAR + 2) * (this.bars.of.get(hold) ?? 0);
  }

  /**
   * Beside the agent's lane: on the right if it fits there, or else where there is more room.
   * @param {string} agent
   * @param {number} wanted
   */
  label(agent, wanted) {
    const start = this.x(agent) + 9 + (BAR + 2) * (this.bars.count.get(agent) ?? 0);
    const inbox = this.inbox.count.get(agent) ?? 0;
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
  const fault = trace.steps[position - 1]?.fault;
  return [
    ...(fault ? [{ kind: "tag injected", text: `fault: ${fault.kind}` }] : []),
    ...(position === trace.fatal ? [{ kind: "tag", text: "goes wrong here" }] : []),
  ];
}

/**
 * Gives intervals that overlap on one lane different tracks, as far as there are tracks.
 * @template {Interval} Item
 * @param {Item[]} items In the order in which they start.
 * @param {(item: Item) => string} laneOf
 */
function tracks(items, laneOf) {
  /** @type {Map<string, number[]>} */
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
