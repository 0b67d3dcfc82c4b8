// Draws a profile, and its changes from a baseline if there is one. Text from a profile only ever becomes text nodes.
"use strict";
const [run, baseline] = JSON.parse(document.getElementById("profiles").textContent);
const colours = {S: "#8b96a5", V: "#3b82d6", M: "#9a5fd0", MTE1: "#22a5b0", MTE2: "#35a45f", MTE3: "#e08b2d", FIX: "#d65a8a"};

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter(child => child || child === 0));
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const sum = (items, key = "cycles") => items.reduce((total, item) => total + item[key], 0);
const count = number => number.toLocaleString("en");
const percent = (part, whole) => Math.round(100 * part / (whole || 1)) + "%";
const sourceOf = (place, profile = run) => profile.sources[place.file]?.[place.line];
const fileName = place => place.file.split("/").pop();
const anchorOf = place => "line-" + Object.keys(run.sources).indexOf(place.file) + "-" + place.line;
const section = (title, hint, ...content) => html("section", {}, html("h2", {}, title), hint && html("p", {}, hint), content);

function size(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(bytes || 1) / 10));
  return +(bytes / 1024 ** power).toFixed(1) + " " + ["bytes", "KiB", "MiB", "GiB"][power];
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) (groups.get(keyOf(item)) ?? groups.set(keyOf(item), []).get(keyOf(item))).push(item);
  return groups;
}

function link(place) {
  if (!place.line) return "";
  const name = fileName(place) + ":" + place.line;
  return sourceOf(place) === undefined ? name : html("a", {href: "#" + anchorOf(place)}, name);
}

function change(now, before) {
  if (!baseline || now === before) return "";
  const text = before ? (now > before ? "+" : "\u2212") + percent(Math.abs(now - before), before) : "new";
  return html("span", {class: now < before ? "better" : "worse"}, " " + text);
}

function bar(parts, whole) {
  return html("div", {class: "bar"}, parts.map(part => html("div", {
    title: part.pipe + ": " + count(part.cycles) + " cycles",
    style: "width:" + 100 * part.cycles / (whole || 1) + "%;background:" + (colours[part.pipe] ?? "gray")})));
}

// A heading that starts with "#" is that of a column of numbers.
function table(headings, rows, rowAttributes = () => ({})) {
  const align = column => headings[column].startsWith("#") ? {class: "number"} : {};
  return html("div", {class: "scroll"}, html("table", {},
    html("tr", {}, headings.map((heading, column) => html("th", align(column), heading.replace("#", "")))),
    rows.map((row, index) => html("tr", rowAttributes(index), row.map((cell, column) => html("td", align(column), cell))))));
}

function summary() {
  const card = (value, label, ...more) => html("div", {class: "card"}, html("b", {}, value, more), label);
  return html("div", {class: "cards"},
    card(run.microseconds.toFixed(2) + " \u00b5s", count(run.kernel_cycles) + " cycles",
         change(run.kernel_cycles, baseline?.kernel_cycles)),
    card(run.bound, run.bound === "waits" ? "bound it: no pipe is busy enough" : "is the pipe that bounds it"),
    card(size(run.gm_bytes), "moved to and from GM", change(run.gm_bytes, baseline?.gm_bytes)),
    card(count(run.blocks), run.blocks === 1 ? "block" : "blocks"));
}

function pipes() {
  const rows = Object.keys(colours).filter(pipe => run.pipe_cycles[pipe] || baseline?.pipe_cycles[pipe]).map(pipe => {
    const cycles = run.pipe_cycles[pipe];
    return [pipe, percent(cycles, run.kernel_cycles), count(cycles), change(cycles, baseline?.pipe_cycles[pipe]),
            bar([{pipe, cycles}], run.kernel_cycles)];
  });
  return section("Pipes", "How long each works, on the core where it works longest.",
    table(["Pipe", "#Busy", "#Cycles", "", ""], rows), run.transfers.length > 0 && html("h3", {}, "Bytes moved"),
    run.transfers.length > 0 && table(["From", "To", "#Size", ""], run.transfers.map(each => [each.from, each.to, size(each.bytes), ""])));
}

function roofline() {
  const pointsOf = profile => !profile?.gm_bytes ? [] : profile.arithmetic.map(each => ({...each,
    x: each.operations / profile.gm_bytes, y: each.operations / profile.kernel_cycles, isOld: profile !== run}));
  const points = pointsOf(run), all = [...pointsOf(baseline), ...points], slope = run.gm_peak_per_cycle;
  const hint = "GM runs at " + percent(run.gm_bytes, slope * run.kernel_cycles) + " of its peak. ";
  if (!points.length) return section("Roofline", hint + "There is no vector or cube arithmetic on GM's data to plot.");
  const axis = (values, from, to) => {
    const low = Math.floor(Math.log10(Math.min(...values) / 2)), high = Math.ceil(Math.log10(Math.max(...values) * 2));
    const at = value => from + (to - from) * (Math.log10(value) - low) / (high - low);
    return Object.assign(at, {ticks: Array.from({length: high - low + 1}, (_, index) => +("1e" + (low + index)))});
  };
  const x = axis(all.flatMap(each => [each.x, each.peak_per_cycle / slope]), 70, 520);
  const y = axis(all.flatMap(each => [each.y, each.peak_per_cycle]), 200, 10);
  const colourOf = point => colours[point.unit === "cube" ? "M" : "V"], start = Math.max(x.ticks[0], y.ticks[0] / slope);
  return section("Roofline", hint + "Under the slope GM is the limit; under the flat, arithmetic.",
    svg("svg", {viewBox: "0 0 540 238", role: "img", "aria-label": "Roofline"},
      x.ticks.map(tick => [svg("path", {d: `M${x(tick)} 10V200`, stroke: "var(--rule)"}),
                           svg("text", {x: x(tick), y: 215, "text-anchor": "middle"}, count(tick))]),
      y.ticks.map(tick => [svg("path", {d: `M70 ${y(tick)}H520`, stroke: "var(--rule)"}),
                           svg("text", {x: 65, y: y(tick) + 4, "text-anchor": "end"}, count(tick))]),
      svg("text", {x: 295, y: 233, "text-anchor": "middle"}, "operations for each byte of GM"),
      svg("text", {transform: "translate(10 105) rotate(-90)", "text-anchor": "middle"}, "operations a cycle"),
      points.map(each => svg("path", {fill: "none", stroke: colourOf(each), "stroke-width": 2,
        d: `M${x(start)} ${y(start * slope)}L${x(each.peak_per_cycle / slope)} ${y(each.peak_per_cycle)}H520`})),
      all.filter(each => each.isOld).map(each => svg("text", {x: x(each.x) + 9, y: y(each.y) + 4}, "baseline")),
      all.map(each => svg("circle", {cx: x(each.x), cy: y(each.y), r: 5, stroke: colourOf(each),
        fill: each.isOld ? "none" : colourOf(each)}, svg("title", {}, each.isOld ? "baseline" : "this run"))),
      points.map(each => svg("text", {x: x(each.x), y: y(each.y) + 19, "text-anchor": "middle"},
        each.unit + ", " + percent(each.y, each.peak_per_cycle) + " of peak"))));
}

function timeline() {
  const {cores, activities, events, dropped_events: dropped} = run.timeline, left = 150, top = 18, height = 22;
  const pipeOf = event => run.timeline.pipes[event[1]].replace("PIPE_", ""), order = Object.keys(colours);
  const tracks = [...groupBy(events, event => event[0] * order.length + order.indexOf(pipeOf(event)))]
    .sort((a, b) => a[0] - b[0]).map(entry => entry[1]);
  if (!tracks.length) return "";
  const end = events.reduce((most, event) => Math.max(most, event[3] + event[4]), 1);
  const canvas = html("canvas", {style: "height:" + (top + height * tracks.length) + "px", role: "img", "aria-label": "Timeline"});
  const pointed = html("p", {id: "pointed"});
  let from = 0, span = end;
  const scale = () => (canvas.clientWidth - left) / span;

  function draw() {
    from = Math.max(0, Math.min(from, end - span));
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const pen = canvas.getContext("2d"), ink = getComputedStyle(document.body).color;
    // Ticks are round numbers, at least 70 pixels apart.
    const pixels = scale(), least = Math.max(1, 70 / pixels), decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * [1, 2, 5, 10].find(factor => factor * decade >= least);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    pen.fillStyle = ink;
    for (let tick = Math.ceil(from / step) * step; tick < from + span; tick += step)
      pen.fillText("|" + count(tick), left + (tick - from) * pixels - 1, 12);
    tracks.forEach((track, row) => {
      const y = top + row * height;
      pen.fillStyle = ink;
      pen.fillText(cores[track[0][0]].replace("block 0, ", "") + "  " + pipeOf(track[0]), 0, y + 15);
      for (const event of track) {
        const first = Math.max(0, event[3] - from) * pixels, last = (event[3] + event[4] - from) * pixels;
        if (last < 0 || event[3] > from + span) continue;
        const isWait = activities[event[2]].is_wait;
        pen.fillStyle = isWait ? "#8b96a566" : colours[pipeOf(event)];
        pen.fillRect(left + first, y + (isWait ? 9 : 2), Math.max(0.6, last - first - 1), isWait ? 4 : height - 4);
      }
    });
  }
  function zoom(factor, share = 0.5) {
    const middle = from + share * span;
    span = Math.max(Math.min(end, 20), Math.min(end, span * factor));
    from = middle - share * span;
    draw();
  }
  canvas.onwheel = event => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoom(event.deltaY > 0 ? 1.3 : 1 / 1.3, (event.offsetX - left) / (canvas.clientWidth - left));
  };
  canvas.onpointermove = event => {
    if (event.buttons) {
      from -= event.movementX / scale();
      return draw();
    }
    const cycle = from + (event.offsetX - left) / scale();
    const found = tracks[Math.floor((event.offsetY - top) / height)]?.find(each => each[3] <= cycle && cycle < each[3] + each[4]);
    const activity = found && activities[found[2]];
    if (found) pointed.replaceChildren(activity.name + ", " + count(found[4]) + " cycles: ", link(activity), " ",
                                       html("code", {}, sourceOf(activity)?.trim()));
  };
  new ResizeObserver(draw).observe(canvas);
  const button = (label, factor) => Object.assign(html("button", {}, label), {onclick: () => zoom(factor)});
  return section("Timeline of block 0", "In cycles; a thin line is a wait. Point at a slice for its line, and drag to move." +
    (dropped ? " The last " + count(dropped) + " slices are left out." : ""),
    button("Zoom in", 0.4), button("Zoom out", 2.5), canvas, pointed);
}

function waits() {
  return run.waits.length > 0 && section("Waits", "Cycles over all cores in which a pipe stands idle, and the work that it waits for.",
    table(["#Cycles", "#Times", "Pipe", "At", "For", "At", ""], run.waits.slice(0, 12).map(wait =>
      [count(wait.cycles), count(wait.count), wait.pipe, link(wait), wait.for.pipe, link(wait.for),
       html("code", {}, sourceOf(wait.for)?.trim())])));
}

function scopes() {
  const describe = scope => [
    html("h3", {}, link(scope), ": " + percent(scope.cycles, sum(run.scopes)) + " of vector time, bound by " + scope.bound),
    html("p", {}, count(scope.runs) + " runs of " + count(Math.round(scope.cycles / scope.runs)) + " cycles. Busiest: " + scope.busiest +
      ", " + percent(scope.busy_cycles, scope.cycles) + " of the time."),
    html("details", scope.bound === scope.busiest ? {} : {open: ""},
      html("summary", {}, "The longest chain of dependent instructions takes " + count(sum(scope.chain)) + " cycles"),
      table(["#Cycles", "#Instructions", "Line", ""], scope.chain.map(line =>
        [count(line.cycles), count(line.instructions), link(line), line.mnemonics.join(", ")])))];
  return run.scopes.length > 0 && section("Vector scopes", "", run.scopes.slice(0, 8).map(describe));
}

function source() {
  const costsOf = profile => [...profile.lines, ...profile.callers], costs = groupBy(costsOf(run), anchorOf);
  // An edit moves lines, so those of two runs are matched by their text.
  const byText = profile => groupBy(profile ? costsOf(profile) : [], line => sourceOf(line, profile)?.trim());
  const now = byText(run), before = byText(baseline), most = Math.max(...[...costs.values()].map(parts => sum(parts)));
  const listing = ([file, lines]) => {
    const numbers = Object.keys(lines).map(Number);
    const rows = numbers.map(line => {
      const parts = costs.get(anchorOf({file, line})) ?? [], text = lines[line].trim();
      return [parts.length > 0 && count(sum(parts)), parts.length > 0 && change(sum(now.get(text)), sum(before.get(text) ?? [])),
              parts.length > 0 && bar(parts, most), line,
              html("code", {title: parts.flatMap(part => part.mnemonics).join(", ")}, lines[line])];
    });
    return rows.length > 0 && html("div", {class: "source"}, html("h3", {}, file), table(["#Cycles", "", "", "#Line", ""], rows,
      index => ({id: anchorOf({file, line: numbers[index]}), class: numbers[index] > numbers[index - 1] + 1 ? "gap" : ""})));
  };
  const unlisted = run.lines.filter(line => sourceOf(line) === undefined).slice(0, 20);
  return section("Source", "Cycles over all cores, coloured by pipe. A call has those of all that it calls.",
    Object.entries(run.sources).map(listing), unlisted.length > 0 && table(["#Cycles", "Pipe", "Line", ""],
      unlisted.map(line => [count(line.cycles), line.pipe, link(line), line.mnemonics.join(", ")])));
}

function memoryPlan() {
  const plan = ([memory, buffers]) => {
    const top = Math.max(...buffers.map(each => each.address + each.bytes));
    const extent = each => html("div", {class: "bar"}, html("div", {style: "min-width:2px;background:" + colours.V +
      ";margin-left:" + 100 * each.address / top + "%;width:" + 100 * each.bytes / top + "%"}));
    return [html("h3", {}, memory + ": the first " + size(top) + " of " + size(buffers[0].memory_bytes)),
      table(["Buffer", "#Address", "#Size", "First used", ""], buffers.sort((a, b) => a.address - b.address).map(each =>
        [each.name, count(each.address), size(each.bytes), link(each), extent(each)]))];
  };
  return run.buffers.length > 0 && section("Memory plan", "Buffers that overlap take turns at the same bytes.",
    [...groupBy(run.buffers, each => each.memory)].map(plan));
}

document.title = run.kernel + ": profile";
fill(document.querySelector("main"), {}, [
  html("h1", {}, run.kernel),
  html("p", {}, "Estimated from a model of the Ascend A5, not measured on a device." +
    (run.lines.some(line => !line.calibrated) ? " The cycles of SIMT threads, sorts and copies within UB are uncalibrated." : "") +
    (baseline ? " Changes are from a baseline of " + count(baseline.kernel_cycles) + " cycles." : "")),
  summary(), html("div", {class: "pair"}, pipes(), roofline()), timeline(), source(), waits(), scopes(), memoryPlan()]);
