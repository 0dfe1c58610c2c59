// Builds the page and handles its input. Whatever comes from the trace goes in as text, never as markup.

const byId = (id) => document.getElementById(id);

function append(parent, tag, text = "") {
  return Object.assign(parent.appendChild(document.createElement(tag)), { textContent: text });
}

function addTable({ title, heads, rows }) {
  const section = append(byId("tables"), "section");
  append(section, "h2", title);
  const table = append(section, "table");
  [heads, ...rows].forEach((cells, k) => {
    const row = append(table, "tr");
    for (const cell of cells) append(row, k === 0 ? "th" : "td", cell);
  });
}

function trafficTable({ ranks, traffic }) {
  const title = "Traffic between ranks";
  const mostInGrid = 64;
  if (ranks.length > mostInGrid) {
    const heaviest = [...traffic].sort((a, b) => b.bytes - a.bytes).slice(0, 500);
    const rows = heaviest.map(({ from, to, bytes }) => [from, to, quantity(bytes, "B")]);
    return { title: `${title}: the heaviest pairs`, heads: ["from", "to", "volume"], rows };
  }
  const sent = new Map(traffic.map(({ from, to, bytes }) => [`${from} ${to}`, quantity(bytes, "B")]));
  const rows = ranks.map((_, from) => [`from ${from}`, ...ranks.map((_, to) => sent.get(`${from} ${to}`) ?? "-")]);
  return { title, heads: ["", ...ranks.map((_, to) => `to ${to}`)], rows };
}

function describe(chart, task) {
  const { tasks, data } = chart;
  const label = (k) => `${data.names[tasks.kindOf(k).codelet]}(${tasks.row[k]}, ${tasks.column[k]})`;
  const { algorithm, flops } = tasks.kindOf(task);
  const length = tasks.end[task] - tasks.start[task];
  const before = tasks.before(task);
  return [
    `${label(task)}, step ${tasks.step[task]} of ${data.names[algorithm]}`,
    `${chart.workerName(tasks.worker[task])}, priority ${tasks.priority[task]}`,
    `started at ${duration(tasks.start[task], 6)}, took ${duration(length)}`,
    flops > 0 && length > 0 && `${quantity(flops, "Flop")} at ${quantity((1e9 * flops) / length, "Flop/s")}`,
    `submitted ${duration(tasks.sinceSubmitted[task], 2)} and ready ${duration(tasks.sinceReady[task], 2)} before that`,
    `fetched its tiles in ${duration(tasks.forData[task], 2)}`,
    before.length > 0 && `after ${before.slice(0, 6).map(label).join(", ")}${before.length > 6 ? ", ..." : ""}`,
  ].filter(Boolean).join("\n");
}

function listen(chart) {
  const { canvas, tasks } = chart;
  const details = byId("details");
  const xOf = (event) => event.clientX - canvas.getBoundingClientRect().left;
  const zoom = (centre, factor) => chart.show(centre - (centre - chart.from) * factor, centre + (chart.to - centre) * factor);
  const pan = (time) => chart.show(chart.from + time, chart.to + time);
  const choose = (task) => {
    details.hidden = task < 0;
    if (task === chart.chosen) return;
    chart.chosen = task;
    if (task >= 0) details.textContent = describe(chart, task);
    chart.draw();
  };
  let grabbed = 0;
  canvas.addEventListener("wheel", (event) => {
    if (xOf(event) < chart.left) return;
    event.preventDefault();
    zoom(chart.timeAt(xOf(event)), event.deltaY < 0 ? 0.8 : 1.25);
  }, { passive: false });
  canvas.onpointerdown = (event) => (grabbed = chart.timeAt(xOf(event)));
  canvas.onpointerleave = () => choose(-1);
  canvas.onpointermove = (event) => {
    if (event.buttons) pan(grabbed - chart.timeAt(xOf(event)));
    choose(chart.taskAt(xOf(event), event.clientY - canvas.getBoundingClientRect().top));
    details.style.left = `${Math.min(event.clientX + 14, innerWidth - details.offsetWidth - 20)}px`;
    details.style.top = `${event.clientY + 14}px`;
  };
  canvas.onkeydown = ({ key }) => {
    const length = chart.to - chart.from;
    if ("+=-".includes(key)) zoom(chart.from + length / 2, key === "-" ? 2 : 0.5);
    if (key === "ArrowLeft" || key === "ArrowRight") pan((key === "ArrowLeft" ? -length : length) / 5);
  };
  byId("whole").onclick = () => chart.show(0, tasks.makespan);
  byId("mark").onchange = window.onresize = () => {
    chart.marked = tasks[byId("mark").value] ?? [];
    chart.draw();
  };
}

async function buildPage() {
  const data = JSON.parse(byId("data").textContent);
  document.title = byId("name").textContent = data.name;
  byId("verdict").textContent = data.verdict;
  data.tables.forEach(addTable);
  if (data.ranks.length > 1) addTable(trafficTable(data));
  if (data.ranks.length > 0) addTable({ title: "Machine and settings", heads: ["rank 0", ""], rows: Object.entries(data.ranks[0]) });
  if (data.tasks.count === 0) {
    for (const id of ["controls", "chart"]) byId(id).remove();
    return;
  }
  const tasks = await Tasks.unpack(data.tasks, data.workers.length);
  for (const codelet of new Set(tasks.kinds.map((kind) => kind.codelet))) {
    const entry = append(byId("legend"), "span");
    append(entry, "i").style.background = data.colours[codelet];
    entry.append(data.names[codelet]);
  }
  listen(new Chart(byId("chart"), data, tasks));
  byId("mark").onchange();
}

const pageBuilt = buildPage();
