// Arithmetic against its intensity, on logarithmic axes: a roof for each unit, and a point for each memory.
function scaled(perSecond, unit) {
  const [size, prefix] = perSecond >= 1e12 ? [1e12, "T"] : perSecond >= 1e9 ? [1e9, "G"] : [1e6, "M"];
  return `${Number((perSecond / size).toPrecision(3))} ${prefix}${unit === "flop" ? "FLOP" : "B"}/s`;
}

function paintRoofline() {
  const chart = byId("roofline");
  const add = (tag, attributes, text = "") => {
    const shape = document.createElementNS(chart.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
    shape.textContent = text;
    chart.append(shape);
  };
  const units = timing.rates.filter((rate) => rate.unit === "flop");
  const memories = timing.rates.filter((rate) => rate.unit === "byte");
  if (!units.length) {
    chart.setAttribute("viewBox", "0 0 560 24");
    return add("text", { x: 0, y: 14, fill: DIM }, "The kernel does no arithmetic, so only its memories have a roof.");
  }
  const pairs = units.flatMap((unit) => memories.map((memory) => ({ unit, memory })));
  const points = pairs.filter(({ memory }) => memory.amount > 0);
  const decades = (values) =>
    [Math.floor(Math.log10(Math.min(...values)) - 0.3), Math.ceil(Math.log10(Math.max(...values)) + 0.3)];
  const ridgeOf = ({ unit, memory }) => unit.peak_per_second / memory.peak_per_second;
  const [left, right] =
    decades([...pairs.map(ridgeOf), ...points.map(({ unit, memory }) => unit.amount / memory.amount)]);
  const [low, high] = decades(units.flatMap((unit) => [unit.per_second, unit.peak_per_second]));
  const x = (intensity) => 84 + (Math.log10(intensity) - left) / (right - left) * 460;
  const y = (rate) => 222 - (Math.log10(rate) - low) / (high - low) * 212;

  for (let power = left; power <= right; ++power) {
    add("line", { x1: x(10 ** power), x2: x(10 ** power), y1: 10, y2: 222, stroke: "#eceff3" });
    add("text", { x: x(10 ** power), y: 237, fill: DIM, "text-anchor": "middle" }, Number(`1e${power}`));
  }
  for (let power = low; power <= high; ++power) {
    add("line", { x1: 84, x2: 544, y1: y(10 ** power), y2: y(10 ** power), stroke: "#eceff3" });
    add("text", { x: 78, y: y(10 ** power) + 4, fill: DIM, "text-anchor": "end" }, scaled(10 ** power, "flop"));
  }
  add("text", { x: 314, y: 255, fill: DIM, "text-anchor": "middle" }, "FLOP for each byte");
  const colourOf = (unit) => COLOURS[unit.name === "cube" ? "M" : "V"];
  const top = Math.max(...units.map((unit) => unit.peak_per_second));
  for (const { name, peak_per_second: peak } of memories) {
    const from = Math.max(10 ** left, 10 ** low / peak);
    add("line",
      { x1: x(from), y1: y(from * peak), x2: x(top / peak), y2: y(top), stroke: COLOURS[name], "stroke-width": 2 });
    add("text", { x: x(from) + 12, y: y(from * peak) - 2, fill: COLOURS[name] }, name);
  }
  for (const unit of units) {
    const from = Math.min(...memories.map((memory) => ridgeOf({ unit, memory })));
    const height = y(unit.peak_per_second);
    add("line", { x1: x(from), x2: 544, y1: height, y2: height, stroke: colourOf(unit), "stroke-width": 2 });
    add("text", { x: 544, y: height - 5, fill: colourOf(unit), "text-anchor": "end" }, `${unit.name} peak`);
  }
  for (const { unit, memory } of points) {
    const centre = { cx: x(unit.amount / memory.amount), cy: y(unit.per_second) };
    add("circle", { ...centre, r: 4.5, fill: colourOf(unit), stroke: COLOURS[memory.name], "stroke-width": 2 });
    add("text", { x: centre.cx, y: centre.cy + (memory.name === "L2" ? 17 : 29), fill: COLOURS[memory.name],
      "text-anchor": "middle" }, `over ${memory.name}`);
  }
}
