// The heading, the findings and the tables; and the start of the page.
const MAX_ROWS = 7;

function meter(share, colour) {
  const bar = element("div", {});
  bar.style.cssText = `width: ${Math.min(100 * share, 100)}%; background: ${colour}`;
  return element("div", { className: "meter" }, bar);
}

/** Each row is its cells, and then maybe the location that a click chooses. */
function fillTable(id, headings, rows) {
  byId(id).append(element("tr", {}, ...headings.map((heading) => element("th", {}, heading))));
  for (const [cells, location] of rows) {
    const link = location ? { className: "link", onclick: () => view.choose({ ...location }) } : {};
    byId(id).append(element("tr", link, ...cells.map((cell) => element("td", {}, cell))));
  }
}

function fillHeading() {
  const { result } = data;
  document.title = byId("title").textContent = `${result.entry.join(" + ")} in ${result.file}`;
  const time = `${number(timing.cycles)} cycles, ${timing.time_us.toFixed(3)} \u00b5s`;
  byId("facts").textContent = [
    data.completed ? time : `${time} until it stops`,
    `${timing.chip} at ${data.clock_mhz} MHz`,
    `${number(result.block_dim)} block${result.block_dim === 1 ? "" : "s"}`,
    `${number(result.instructions)} instruction${result.instructions === 1 ? "" : "s"}`,
    `${timing.l2} L2`,
    `status: ${result.status}`,
    ...result.sync === "auto" ? ["an optimistic estimate, under automatic synchronisation"] : [],
    ...data.is_thinned ? ["short instructions are drawn together"] : [],
  ].join(" \u00b7 ");
  const { message } = timing.bound;
  byId("verdict").textContent = data.completed ? message[0].toUpperCase() + message.slice(1) :
    "The kernel does not reach its end. This is its timeline up to there.";
  byId("verdict").classList.toggle("bad", !data.completed);
}

function showFinding(index) {
  const marks = data.marks[index];
  const clusters = new Set(marks.map((mark) => data.cores[mark.core].cluster));
  const canShowAll = byId("cluster").querySelector("[value=all]");
  view.cluster = clusters.size > 1 && canShowAll ? null : [...clusters][0];
  const begin = Math.min(...marks.map((mark) => mark.begin));
  const end = Math.max(...marks.map((mark) => mark.end));
  const margin = Math.max((end - begin) / 2, 500);
  view.choose({ ...data.result.findings[index].locations[0] });
  view.show(begin - margin, end + margin);
}

function fillFindings() {
  byId("findings-panel").hidden = !data.result.findings.length;
  byId("omissions").hidden = !data.omissions;
  byId("omissions").textContent = data.omissions ?? "";
  data.result.findings.forEach((finding, index) => {
    byId("findings").append(element("li", { onclick: () => showFinding(index) },
      element("b", { className: finding.severity }, finding.kind),
      ` ${placeOf(finding.locations[0])}: ${finding.message}`,
      ...finding.notes.map((note) => element("div", {}, `${placeOf(note.location)}: ${note.message}`))));
  });
}

function fillCriticalPath() {
  for (const part of timing.critical_path.parts) {
    const stretch = element("div", { title: part.name });
    stretch.style.cssText = `flex: ${part.cycles}; background: ${COLOURS[part.name]}`;
    byId("parts").append(stretch);
    const key = element("i", {});
    key.style.background = COLOURS[part.name];
    byId("legend").append(element("span", {}, key, `${part.name} ${percent(part.cycles)}`));
  }
  fillTable("lines", ["line", "op", "cycles", "share", ""], timing.critical_path.lines.slice(0, MAX_ROWS).map((line) =>
    [[placeOf(line.location), `${line.op} on ${line.pipe}`, number(line.cycles), percent(line.cycles),
      meter(line.cycles / cycles, COLOURS[line.pipe])], line.location]));
}

function fillStalls() {
  const coresOf = (kind) => data.cores.filter((core) => core.kind === kind).length;
  // The issuer runs ahead of its pipes, so its own waits say little. The busiest pipe's say most.
  const stalls = timing.stalls.filter((stall) => stall.pipe !== "S")
    .sort((a, b) => (b.pipe === timing.bound.busiest) - (a.pipe === timing.bound.busiest));
  const holdOf = ({ pipe, wait }) => (wait.pipe === pipe || wait.pipe === "S" ? wait.op : `full ${wait.pipe} queue`);
  fillTable("stalls", ["pipe", "stands at", "waits for", "share"], stalls.slice(0, MAX_ROWS).map((stall) =>
    [[`${stall.core_kind} ${stall.pipe}`, `${holdOf(stall)}, ${placeOf(stall.wait.location)}`,
      stall.waited_for ? `${stall.waited_for.op}, ${placeOf(stall.waited_for.location)}` : "no op",
      percent(stall.cycles, cycles * coresOf(stall.core_kind))], stall.wait.location]));
}

function fillUtilisation() {
  const kinds = new Map(data.cores.map((core) => [core.name, core.kind]));
  const groups = new Map();
  for (const { core, pipe, busy } of timing.pipes) {
    const name = `${kinds.get(core)} ${pipe}`;
    if (!groups.has(name)) groups.set(name, { pipe, all: [] });
    groups.get(name).all.push(busy);
  }
  fillTable("utilisation", ["pipe", "mean", "busiest core", ""], [...groups].map(([name, { pipe, all }]) => {
    const mean = all.reduce((sum, busy) => sum + busy) / all.length;
    return [[name, percent(mean), percent(Math.max(...all)), meter(mean / cycles, COLOURS[pipe])]];
  }));
  fillTable("rates", ["", "achieved", "peak", "share"], timing.rates.map((rate) =>
    [[rate.name, scaled(rate.per_second, rate.unit), scaled(rate.peak_per_second, rate.unit),
      percent(rate.per_second, rate.peak_per_second)]]));
}

if (data.marks.length) view.cluster = data.cores[data.marks[0][0].core].cluster;
fillHeading();
fillFindings();
fillCriticalPath();
fillStalls();
fillUtilisation();
paintRoofline();
bindControls();
const timeline = new Timeline();
const memoryMap = new MemoryMap();
const source = new Source();
view.paint();
