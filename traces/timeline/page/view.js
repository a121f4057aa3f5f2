// What is shown and chosen, and the time axis that the timeline and the memory map share.
const LABEL_WIDTH = 96;
const LEAST_CYCLES = 16;
// A hang needs room to show, and so does a mark at the very end.
const horizon = cycles * (data.completed ? 1.005 : 1.15);

const view = {
  begin: 0,
  end: horizon,
  cluster: data.cores[data.focus].cluster, // Null for all.
  line: null, // A location.
  painters: [],

  cores() {
    return data.cores.filter((core) => this.cluster === null || core.cluster === this.cluster);
  },

  show(begin, end) {
    const length = Math.min(Math.max(end - begin, LEAST_CYCLES), horizon);
    this.begin = Math.min(Math.max((begin + end - length) / 2, 0), horizon - length);
    this.end = this.begin + length;
    this.paint();
  },

  zoom(factor, around = (this.begin + this.end) / 2) {
    const bounded = Math.max(factor, LEAST_CYCLES / (this.end - this.begin));
    this.show(around - (around - this.begin) * bounded, around + (this.end - around) * bounded);
  },

  pan(share) {
    const shift = share * (this.end - this.begin);
    this.show(this.begin + shift, this.end + shift);
  },

  choose(line) {
    this.line = line;
    this.paint();
  },

  paint() {
    for (const painter of this.painters) painter();
  },
};

/** A canvas with time from left to right. `find` takes a time, a height and the cycles of a pixel. */
class TimeCanvas {
  constructor(id, find) {
    this.canvas = byId(id);
    this.find = find;
    this.drag = null;
    this.canvas.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    this.canvas.addEventListener("pointerdown", (event) => { this.drag = { x: event.clientX, moved: 0 }; });
    this.canvas.addEventListener("pointermove", (event) => this.onMove(event));
    this.canvas.addEventListener("click", (event) => this.onClick(event));
    this.canvas.addEventListener("pointerleave", () => { byId("tip").hidden = true; });
  }

  x(time) {
    return LABEL_WIDTH + (time - view.begin) / (view.end - view.begin) * (this.width - LABEL_WIDTH);
  }

  get cyclesPerPixel() {
    return (view.end - view.begin) / (this.width - LABEL_WIDTH);
  }

  timeOf(event) {
    return view.begin + (event.clientX - this.canvas.getBoundingClientRect().left - LABEL_WIDTH) * this.cyclesPerPixel;
  }

  /** Clears it, and returns a context that counts in CSS pixels. */
  start(height) {
    this.width = this.canvas.clientWidth;
    this.canvas.style.height = `${height}px`;
    this.canvas.width = this.width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    this.context = this.canvas.getContext("2d");
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.font = "11px system-ui, sans-serif";
    this.context.textBaseline = "middle";
    return this.context;
  }

  /** Fills a stretch of time, at least thinly, and returns where that is. */
  box(begin, end, y, height, fill) {
    const left = Math.max(this.x(begin), LABEL_WIDTH);
    const width = Math.max(Math.min(this.x(end), this.width) - left, 0.6);
    this.context.fillStyle = fill;
    this.context.fillRect(left, y, width, height);
    return { left, width };
  }

  text(words, x, y, fill = DIM) {
    this.context.fillStyle = fill;
    this.context.fillText(words, x, y);
  }

  foundAt(event) {
    const time = this.timeOf(event);
    const y = event.clientY - this.canvas.getBoundingClientRect().top;
    return time < view.begin ? undefined : this.find(time, y, this.cyclesPerPixel);
  }

  onWheel(event) {
    event.preventDefault();
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) view.pan(event.deltaX / this.width);
    else view.zoom(event.deltaY > 0 ? 1.25 : 0.8, Math.max(this.timeOf(event), view.begin));
  }

  onMove(event) {
    const tip = byId("tip");
    if (this.drag && event.buttons) {
      view.pan((this.drag.x - event.clientX) / (this.width - LABEL_WIDTH));
      this.drag = { x: event.clientX, moved: this.drag.moved + Math.abs(this.drag.x - event.clientX) };
    }
    const found = event.buttons ? undefined : this.foundAt(event);
    tip.hidden = !found;
    if (!found) return;
    tip.textContent = found.words.join("\n");
    tip.style.left = `${Math.max(Math.min(event.clientX + 12, innerWidth - 480), 0)}px`;
    tip.style.top = `${event.clientY + 16}px`;
  }

  onClick(event) {
    const wasDrag = this.drag?.moved > 3;
    this.drag = null;
    if (wasDrag) return;
    const found = this.foundAt(event);
    byId("detail").textContent = found?.words.join("; ") ?? "";
    view.choose(found?.location ?? null);
  }
}

function bindControls() {
  const clusters = new Map();
  for (const core of data.cores) clusters.set(core.cluster, [...clusters.get(core.cluster) ?? [], core.name]);
  const select = byId("cluster");
  for (const [cluster, names] of clusters) select.append(new Option(names.join(", "), cluster));
  // A canvas can be only so tall.
  if (clusters.size > 1 && data.cores.length <= 128) select.append(new Option("all", "all"));
  select.onchange = () => {
    view.cluster = select.value === "all" ? null : Number(select.value);
    view.paint();
  };
  view.painters.push(() => {
    select.value = view.cluster ?? "all";
    byId("range").textContent = `cycles ${number(view.begin)} to ${number(Math.min(view.end, cycles))}`;
  });
  const keys = {
    "+": () => view.zoom(0.5), "=": () => view.zoom(0.5), "-": () => view.zoom(2),
    ArrowLeft: () => view.pan(-0.2), ArrowRight: () => view.pan(0.2),
  };
  byId("zoom-in").onclick = keys["+"];
  byId("zoom-out").onclick = keys["-"];
  byId("zoom-all").onclick = () => view.show(0, horizon);
  byId("timeline").onkeydown = (event) => keys[event.key]?.();
  addEventListener("resize", () => view.paint());
}
