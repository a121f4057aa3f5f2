// The run, as traces/page_data.cpp writes it, and what the other scripts share.
const data = JSON.parse(document.getElementById("data").textContent);
const timing = data.timing;
const cycles = Math.max(timing.cycles, 1);

const COLOURS = {
  S: "#6b7280", V: "#2563eb", M: "#7c3aed", MTE1: "#0891b2", MTE2: "#059669", MTE3: "#d97706", FIX: "#db2777",
  "start-up": "#93c5fd", L2: "#65a30d", HBM: "#92400e", sync: "#9ca3af", "cross-core": "#f472b6", issue: "#4b5563",
};
const INK = "#1d2430";
const DIM = "#5f6b7c";
const BAD = "#c81e1e";

/** Seven numbers for each: begin, end, how many it stands for, an action, and three that depend on the list. */
class Spans {
  constructor(numbers) {
    this.numbers = numbers ?? [];
    this.length = this.numbers.length / 7;
  }

  at(i) {
    const [begin, end, count, action, ...more] = this.numbers.slice(7 * i, 7 * i + 7);
    return { begin, end, count, action: data.actions[action], more };
  }

  /** The position of the first that ends after the time. */
  after(time) {
    let low = 0;
    for (let high = this.length; low < high;) {
      const middle = (low + high) >> 1;
      if (this.numbers[7 * middle + 1] > time) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  * between(begin, end) {
    for (let i = this.after(begin); i < this.length && this.numbers[7 * i] < end; ++i) yield this.at(i);
  }

  /** The one at the time, or else one within reach of it. */
  near(time, reach) {
    return this.between(time, time + 1e-6).next().value ?? this.between(time - reach, time + reach).next().value;
  }
}

data.cores.forEach((core, index) => {
  core.index = index;
  for (const track of core.tracks) {
    Object.assign(track, { core, slices: new Spans(track.slices), stalls: new Spans(track.stalls) });
    track.name = data.pipes[track.pipe];
  }
});
const legs = new Spans(data.legs);

const byId = (id) => document.getElementById(id);
const number = (value) => Math.round(value).toLocaleString("en-US");
const percent = (part, whole = cycles) => `${(100 * part / whole).toFixed(1)}%`;
const placeOf = (location) => `${location.file.split("/").pop()}:${location.line}`;
const isSameLine = (a, b) => a.file === b.file && a.line === b.line;

/** Strings become text nodes, so nothing from the kernel is ever read as markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function describeSlice(slice, track) {
  const { action } = slice;
  const lines = [`${action.name} on ${track.name} of ${track.core.name}, at ${placeOf(action.location)}`,
    `cycles ${number(slice.begin)} to ${number(slice.end)} (${number(slice.end - slice.begin)})`];
  if (slice.count > 1) lines.push(`the longest of ${slice.count} instructions that are drawn as one`);
  const { shapes, ...amounts } = action.work;
  if (shapes) lines.push(shapes);
  const counted = Object.entries(amounts).filter(([, amount]) => amount > 0);
  if (counted.length)
    lines.push(counted.map(([unit, amount]) => `${unit.replace("_", "-")}: ${number(amount)}`).join(", "));
  if (slice.more[2] > 0) lines.push(`${number(slice.more[2])} cycles of waiting for L2 and HBM`);
  return lines;
}

function describeStall(stall, track) {
  const awaited = data.actions[stall.more[0]];
  return [`${track.name} of ${track.core.name} stalls for ${number(stall.end - stall.begin)} cycles`,
    `at ${stall.action.name}, ${placeOf(stall.action.location)}`,
    awaited ? `for ${awaited.name} on ${data.pipes[awaited.pipe]} of ${data.cores[stall.more[1]].name}, ` +
      placeOf(awaited.location) : "for a set that follows no op"];
}
