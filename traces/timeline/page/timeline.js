// A row for each pipe, then the critical path, the bandwidth, and the findings over them.
const AXIS_HEIGHT = 20;
const ROW_HEIGHT = 22;
const BANDWIDTH_HEIGHT = 40;

function hatching(context) {
  const tile = element("canvas", { width: 6, height: 6 });
  const pen = tile.getContext("2d");
  pen.strokeStyle = "#b8c0cc";
  pen.moveTo(0, 6);
  pen.lineTo(6, 0);
  pen.stroke();
  return context.createPattern(tile, "repeat");
}

function legName(leg) {
  return leg.more[1] === 0 ? data.pipes[leg.action.pipe] : data.causes[leg.more[1]];
}

class Timeline {
  constructor() {
    this.canvas = new TimeCanvas("timeline", (...point) => this.find(...point));
    view.painters.push(() => this.paint());
  }

  /** Undefined if the pipe is not shown. */
  topOf(core, pipe) {
    return this.tops.get(core * data.pipes.length + pipe);
  }

  paint() {
    this.tracks = view.cores().flatMap((core) => core.tracks);
    this.tops = new Map(this.tracks.map((track, row) =>
      [track.core.index * data.pipes.length + track.pipe, AXIS_HEIGHT + row * ROW_HEIGHT]));
    this.pathTop = AXIS_HEIGHT + this.tracks.length * ROW_HEIGHT + 4;
    const context = this.canvas.start(this.pathTop + ROW_HEIGHT + BANDWIDTH_HEIGHT + 4);
    this.paintAxis();
    const stalled = hatching(context);
    for (const track of this.tracks) this.paintTrack(track, stalled);
    this.paintPath();
    this.paintBandwidth(this.pathTop + ROW_HEIGHT);
    context.beginPath();
    context.rect(LABEL_WIDTH, 0, this.canvas.width, this.pathTop);
    context.clip();
    this.paintArrows();
    for (const hang of data.hangs) this.paintHang(hang);
    data.marks.forEach((marks, index) => this.paintFinding(marks, index));
  }

  paintAxis() {
    const rough = this.canvas.cyclesPerPixel * 110;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = Math.max([1, 2, 5, 10].find((each) => each * power >= rough) * power, 1);
    for (let time = Math.ceil(view.begin / step) * step; time < view.end; time += step) {
      this.canvas.box(time, time, 4, this.pathTop - 8, "#d9dee6");
      const left = this.canvas.x(time) + 3;
      if (left + this.canvas.context.measureText(number(time)).width <= this.canvas.x(view.end))
        this.canvas.text(number(time), left, 9);
    }
  }

  paintTrack(track, stalled) {
    const { canvas } = this;
    const top = this.topOf(track.core.index, track.pipe);
    if (track === track.core.tracks[0]) canvas.text(track.core.name.replace("rank", "r"), 0, top + 9, INK);
    canvas.text(track.name, LABEL_WIDTH - 38, top + 9, COLOURS[track.name]);
    for (const stall of track.stalls.between(view.begin, view.end))
      canvas.box(stall.begin, stall.end, top + 4, 10, stalled);
    for (const slice of track.slices.between(view.begin, view.end)) {
      const { action } = slice;
      canvas.context.globalAlpha = !view.line || isSameLine(action.location, view.line) ? 1 : 0.3;
      const { left, width } =
        canvas.box(slice.begin, slice.end, top, 17, action.is_op ? COLOURS[track.name] : "#9ca3af");
      if (width > 4) canvas.context.clearRect(left + width - 0.7, top, 0.7, 17);
      if (width > 6.5 * action.name.length + 6) canvas.text(action.name, left + 3, top + 9, "#fff");
    }
    canvas.context.globalAlpha = 1;
  }

  paintPath() {
    const { canvas } = this;
    canvas.text("critical path", 0, this.pathTop + 7, INK);
    if (!data.legs) canvas.text("not drawn for so long a run; see the table", LABEL_WIDTH, this.pathTop + 7);
    for (const leg of legs.between(view.begin, view.end)) {
      canvas.box(leg.begin, leg.end, this.pathTop, 14, COLOURS[legName(leg)]);
      const top = this.topOf(leg.more[0], legName(leg) === "issue" ? 0 : leg.action.pipe);
      if (top !== undefined) canvas.box(leg.begin, leg.end, top + 18, 2, INK);
    }
  }

  get traffic() {
    return data.bandwidth.ranks[view.cores()[0].rank];
  }

  paintBandwidth(top) {
    const { step } = data.bandwidth;
    const most = Math.max(...this.traffic.L2, ...this.traffic.HBM, 1);
    ["L2", "HBM"].forEach((name, row) => {
      this.canvas.text(name, 32 * row, top + 14, COLOURS[name]);
      this.canvas.context.globalAlpha = 0.6;
      this.traffic[name].forEach((rate, i) => {
        const height = rate / most * BANDWIDTH_HEIGHT;
        if ((i + 1) * step > view.begin && i * step < view.end)
          this.canvas.box(i * step, (i + 1) * step, top + BANDWIDTH_HEIGHT - height, height, COLOURS[name]);
      });
      this.canvas.context.globalAlpha = 1;
    });
    this.canvas.text(`to ${number(most)} GB/s`, 0, top + 28);
  }

  line(from, fromTop, to, toTop, colour) {
    const { context } = this.canvas;
    context.strokeStyle = context.fillStyle = colour;
    context.beginPath();
    context.moveTo(this.canvas.x(from), fromTop + 8);
    context.lineTo(this.canvas.x(to), toTop + 8);
    context.stroke();
    context.fillRect(this.canvas.x(to) - 2, toTop + 6, 4, 4);
  }

  /** From each set to its wait, once there are few enough to tell apart. */
  paintArrows() {
    const arrows = [];
    for (const track of this.tracks) {
      for (const slice of track.slices.between(view.begin, view.end)) {
        const from = this.tops.get(slice.more[0]);
        if (from !== undefined && slice.count === 1)
          arrows.push([slice, from, this.topOf(track.core.index, track.pipe)]);
      }
    }
    for (const [slice, from, to] of arrows) {
      const isChosen = view.line && isSameLine(slice.action.location, view.line);
      if (arrows.length <= 40 || isChosen) this.line(slice.more[1], from, slice.begin, to, "#1d243099");
    }
  }

  paintHang(hang) {
    const top = this.topOf(hang.core, data.actions[hang.action].pipe);
    if (top === undefined) return;
    const { left } = this.canvas.box(hang.begin, horizon, top, 17, "#c81e1e30");
    this.canvas.text(`${data.actions[hang.action].name} waits for ever`, left + 14, top + 9, BAD);
  }

  paintFinding(marks, index) {
    const { context } = this.canvas;
    const colour = data.result.findings[index].severity === "error" ? BAD : "#b45309";
    const shown = marks.map((mark) => ({ ...mark, top: this.topOf(mark.core, data.actions[mark.action]?.pipe ?? 0) }))
      .filter((mark) => mark.top !== undefined);
    context.lineWidth = 2;
    shown.forEach((mark, i) => {
      if (i > 0) this.line(shown[i - 1].begin, shown[i - 1].top, mark.begin, mark.top, colour);
      const left = this.canvas.x(mark.begin);
      context.strokeStyle = colour;
      context.setLineDash(mark.is_near ? [3, 2] : []);
      context.strokeRect(left, mark.top - 1, Math.max(this.canvas.x(mark.end) - left, 2), 19);
      context.setLineDash([]);
    });
    for (const mark of shown) {
      const centre = Math.max(this.canvas.x(mark.begin), mark.end >= view.begin ? LABEL_WIDTH + 8 : -Infinity);
      context.fillStyle = colour;
      context.beginPath();
      context.arc(centre, mark.top, 7, 0, 2 * Math.PI);
      context.fill();
      context.textAlign = "center";
      this.canvas.text(index + 1, centre, mark.top, "#fff");
      context.textAlign = "left";
    }
  }

  find(time, y, cyclesPerPixel) {
    const reach = 2 * cyclesPerPixel;
    if (y >= this.pathTop + ROW_HEIGHT) {
      const i = Math.floor(time / data.bandwidth.step);
      return { words: ["L2", "HBM"].map((name) => `${name}: ${number(this.traffic[name][i] ?? 0)} GB/s`) };
    }
    if (y >= this.pathTop) {
      const leg = legs.near(time, reach);
      return leg && {
        location: leg.action.location,
        words: [`${legName(leg)} for ${number(leg.end - leg.begin)} cycles`,
          `${leg.action.name} on ${data.cores[leg.more[0]].name}, at ${placeOf(leg.action.location)}`],
      };
    }
    const track = this.tracks[Math.floor((y - AXIS_HEIGHT) / ROW_HEIGHT)];
    const stall = track?.stalls.near(time, 0);
    if (stall) return { location: stall.action.location, words: describeStall(stall, track) };
    const slice = track?.slices.near(time, reach);
    return slice && { location: slice.action.location, words: describeSlice(slice, track) };
  }
}
