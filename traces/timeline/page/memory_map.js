// One on-chip memory: addresses from top to bottom, under the timeline's axis.
const MAP_HEIGHT = 120;

/** A tile's holder is the core itself, or else by position one of its cluster's three. */
function holderOf(tile, core) {
  if (core.kind === "fused" || (tile.memory === "UB") === (core.kind === "vector")) return core;
  return data.cores.filter((other) => other.cluster === core.cluster)[tile.holder - 1] ?? core;
}

/** By core and memory, each access in the order of time. */
function accessesIn(cores) {
  const memories = new Map();
  for (const track of cores.flatMap((core) => core.tracks)) {
    for (const slice of track.slices.between(0, Infinity)) {
      for (const tile of slice.action.tiles) {
        const name = `${tile.memory} of ${holderOf(tile, track.core).name}`;
        if (!memories.has(name)) memories.set(name, []);
        memories.get(name).push({ slice, track, tile });
      }
    }
  }
  for (const accesses of memories.values())
    accesses.sort((a, b) => a.slice.begin - b.slice.begin || a.tile.writes - b.tile.writes);
  return memories;
}

/** From each write to the last read of any of its bytes before they are written again. */
function lifetimesOf(accesses) {
  const lifetimes = [];
  let live = [];
  for (const { slice, tile } of accesses) {
    if (tile.writes) {
      live = live.filter((life) => life.tile.begin < tile.begin || life.tile.end > tile.end).slice(-255);
      live.push({ tile, begin: slice.end, end: slice.end });
      lifetimes.push(live.at(-1));
      continue;
    }
    for (const life of live) {
      if (life.tile.begin < tile.end && tile.begin < life.tile.end) life.end = Math.max(life.end, slice.end);
    }
  }
  return lifetimes.filter((life) => life.end > life.begin);
}

class MemoryMap {
  constructor() {
    this.canvas = new TimeCanvas("memory-map", (...point) => this.find(...point));
    byId("memory").onchange = () => {
      this.load();
      this.paint();
    };
    view.painters.push(() => this.paint());
  }

  load() {
    this.accesses = this.memories.get(byId("memory").value) ?? [];
    this.lifetimes = lifetimesOf(this.accesses);
    this.capacity = data.capacities[this.accesses[0]?.tile.memory] ?? 1;
    // Tiles that the kernel gave no address lie past the end.
    this.bytes = this.accesses.reduce((most, { tile }) => Math.max(most, tile.end), this.capacity);
  }

  y(address) {
    return address / this.bytes * MAP_HEIGHT;
  }

  band(begin, end, tile, fill) {
    if (end > view.begin && begin < view.end)
      this.canvas.box(begin, end, this.y(tile.begin), Math.max(this.y(tile.end - tile.begin) - 0.5, 1), fill);
  }

  paint() {
    if (!this.memories || this.cluster !== view.cluster) {
      this.cluster = view.cluster;
      this.memories = accessesIn(view.cores());
      byId("memory").replaceChildren(...[...this.memories.keys()].sort().map((name) => new Option(name)));
      this.load();
    }
    const context = this.canvas.start(MAP_HEIGHT);
    this.canvas.box(view.begin, view.end, 0, this.y(this.capacity), "#f8f9fb");
    if (!this.accesses.length) return this.canvas.text("no op touches an on-chip memory", LABEL_WIDTH + 8, 14);
    this.canvas.text("0", 0, 7);
    this.canvas.text(`${number(this.capacity / 1024)} KiB`, 0, Math.max(this.y(this.capacity) - 7, 20));
    if (this.bytes > this.capacity) this.canvas.text("no address", 0, MAP_HEIGHT - 7);
    for (const life of this.lifetimes) this.band(life.begin, life.end, life.tile, "#dde2ea");
    for (const { slice, track, tile } of this.accesses) {
      const isChosen = !view.line || isSameLine(slice.action.location, view.line);
      context.globalAlpha = (tile.writes ? 1 : 0.35) * (isChosen ? 1 : 0.3);
      this.band(slice.begin, slice.end, tile, COLOURS[track.name]);
    }
  }

  find(time, y, cyclesPerPixel) {
    const found = this.accesses.findLast(({ slice, tile }) => slice.begin - cyclesPerPixel <= time &&
      time <= slice.end + cyclesPerPixel && this.y(tile.begin) - 1 <= y && y <= this.y(tile.end) + 1);
    if (!found) return undefined;
    const { slice, track, tile } = found;
    const bytes = `bytes [0x${tile.begin.toString(16)}, 0x${tile.end.toString(16)})`;
    return {
      location: slice.action.location,
      words: [`${tile.writes ? "writes" : "reads"} ${tile.name ? `${tile.name}, ` : ""}${bytes}`,
        ...describeSlice(slice, track)],
    };
  }
}
