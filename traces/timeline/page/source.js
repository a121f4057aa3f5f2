// The kernel's text, with each line's share of the critical path. Only the lines in sight exist.
const LINE_HEIGHT = 18;

class Source {
  constructor() {
    this.files = new Map(Object.entries(data.sources));
    this.shares = new Map();
    for (const { location, cycles: own } of timing.critical_path.lines) {
      const key = `${location.line} ${location.file}`;
      this.shares.set(key, (this.shares.get(key) ?? 0) + own);
    }
    this.flagged = new Set(data.result.findings.flatMap((finding) => finding.locations)
      .map((location) => `${location.line} ${location.file}`));
    byId("file").append(...[...this.files.keys()].map((file) => new Option(file, file)));
    byId("file").onchange = () => this.paint();
    byId("source").onscroll = () => this.paint();
    view.painters.push(() => {
      if (view.line && view.line !== this.revealed) this.reveal(view.line);
      this.paint();
    });
    const first = data.result.findings[0]?.locations[0] ?? timing.critical_path.lines[0]?.location;
    if (first) this.reveal(first);
  }

  reveal(location) {
    this.revealed = location;
    if (!this.files.has(location.file)) return;
    byId("file").value = location.file;
    this.paint();
    const box = byId("source");
    const top = (location.line - 1) * LINE_HEIGHT;
    if (top < box.scrollTop || top + 2 * LINE_HEIGHT > box.scrollTop + box.clientHeight)
      box.scrollTop = top - Math.floor(box.clientHeight / 2 / LINE_HEIGHT) * LINE_HEIGHT;
  }

  paint() {
    const file = byId("file").value;
    const lines = this.files.get(file) ?? [];
    const box = byId("source");
    byId("source-lines").style.height = `${lines.length * LINE_HEIGHT}px`;
    const first = Math.floor(box.scrollTop / LINE_HEIGHT);
    const rows = lines.slice(first, first + Math.ceil(box.clientHeight / LINE_HEIGHT) + 1)
      .map((text, i) => this.row({ file, line: first + i + 1 }, text));
    byId("source-lines").replaceChildren(...rows);
  }

  row(location, text) {
    const key = `${location.line} ${location.file}`;
    const isChosen = Boolean(view.line && isSameLine(view.line, location));
    const row = element("div", { className: "code", onclick: () => view.choose(isChosen ? null : location) },
      element("span", { className: "share" }, this.shares.has(key) ? percent(this.shares.get(key)) : ""),
      element("span", {}, location.line), text);
    row.classList.toggle("chosen", isChosen);
    row.classList.toggle("flagged", this.flagged.has(key));
    row.style.top = `${(location.line - 1) * LINE_HEIGHT}px`;
    return row;
  }
}
