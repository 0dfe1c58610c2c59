// Draws the panels, which share one axis of time. The work of a frame goes with the pixels, not with the tasks.

function quantity(value, unit) {
  const power = Math.max(0, Math.min(6, Math.floor(Math.log10(value || 1) / 3)));
  return `${+(value / 1000 ** power).toPrecision(3)} ${" kMGTPE"[power].trim()}${unit}`.trim();
}

function duration(nanoseconds, digits = 3) {
  const power = Math.max(0, Math.min(3, Math.floor(Math.log10(Math.abs(nanoseconds) || 1) / 3)));
  return `${+(nanoseconds / 1000 ** power).toPrecision(digits)} ${["ns", "µs", "ms", "s"][power]}`;
}

class Chart {
  static axisHeight = 22;
  static panelHeight = 56;
  static panelGap = 24;
  static palette = ["#2f6fb0", "#e4572e", "#2e8b63", "#8e5cc0", "#b07d0b"];

  constructor(canvas, data, tasks) {
    Object.assign(this, { canvas, data, tasks, from: 0, to: tasks.makespan, marked: [], chosen: -1 });
    this.context = canvas.getContext("2d");
    this.left = data.ranks.length > 1 ? 150 : 110;
    this.rowHeight = Math.max(1, Math.min(22, Math.floor(420 / data.workers.length)));
    this.steps = tasks.steps();
    this.memories = new Map();
    for (const { name, samples } of data.memories) {
      if (!this.memories.has(name)) this.memories.set(name, []);
      this.memories.get(name).push({ times: samples.map((sample) => sample[0]), samples });
    }
  }

  xOf(time) {
    return this.left + ((time - this.from) / (this.to - this.from)) * this.width;
  }

  timeAt(x) {
    return this.from + ((x - this.left) / this.width) * (this.to - this.from);
  }

  yOf(worker) {
    return Chart.axisHeight + worker * this.rowHeight;
  }

  workerName(worker) {
    const { rank, name } = this.data.workers[worker];
    return this.data.ranks.length > 1 ? `rank ${rank} ${name}` : name;
  }

  /** The task under a point, or -1. */
  taskAt(x, y) {
    const worker = Math.floor((y - Chart.axisHeight) / this.rowHeight);
    if (x < this.left || worker < 0 || worker >= this.data.workers.length) return -1;
    const last = this.tasks.firstOf[worker + 1];
    const under = this.tasks.next(worker, this.timeAt(x));
    for (const task of [under, this.tasks.next(worker, this.timeAt(x - 1))]) {
      if (task < last && this.tasks.start[task] <= this.timeAt(task === under ? x : x + 1)) return task;
    }
    return -1;
  }

  show(from, to) {
    const length = Math.min(this.tasks.makespan, Math.max(to - from, 50));
    this.from = Math.max(0, Math.min(from, this.tasks.makespan - length));
    this.to = this.from + length;
    this.draw();
  }

  draw() {
    const { canvas, context, tasks } = this;
    const panelTop = (panel) => this.yOf(this.data.workers.length) + Chart.panelGap + panel * (Chart.panelHeight + Chart.panelGap);
    const height = panelTop(5) - Chart.panelGap + 4;
    canvas.style.height = `${height}px`;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    this.width = Math.max(1, canvas.clientWidth - this.left);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = "12px system-ui, sans-serif";
    context.textBaseline = "middle";
    this.drawAxis(height);
    this.drawTasks();
    this.drawMarks();
    const rate = (time, next) => (1e9 * (tasks.flopsUntil(next) - tasks.flopsUntil(time))) / (next - time);
    const bytes = (ranks) => (time) => ranks.reduce((sum, rank) => sum + (rank.samples[firstAbove(rank.times, time) - 1]?.[1] ?? 0), 0);
    this.drawCurves(panelTop(0), "Ready tasks", "", [["", (time) => tasks.countBetween("ready", "started", time)]]);
    this.drawCurves(panelTop(1), "Submitted tasks", "", [["", (time) => tasks.countBetween("submitted", "ended", time)]]);
    this.drawCurves(panelTop(2), "Rate", "Flop/s", [["", rate]]);
    this.drawCurves(panelTop(3), "Memory", "B", [...this.memories].map(([name, ranks]) => [name, bytes(ranks)]));
    this.drawSteps(panelTop(4));
    canvas.dataset.view = `${this.from} ${this.to}`;
  }

  text(words, x, y, align = "left", colour = "#52606d") {
    Object.assign(this.context, { fillStyle: colour, textAlign: align });
    this.context.fillText(words, x, y);
    return x + this.context.measureText(words).width;
  }

  /** The left edge and the width of a span, cut to the chart and at least a pixel wide. */
  box(start, end) {
    const left = Math.max(this.left, this.xOf(start));
    return [left, Math.max(1, Math.min(this.left + this.width, this.xOf(end)) - left)];
  }

  drawAxis(height) {
    const wanted = ((this.to - this.from) * 110) / this.width;
    const decade = 10 ** Math.floor(Math.log10(wanted));
    const stride = decade * [1, 2, 5, 10].find((factor) => factor * decade >= wanted * 0.999);
    for (let tick = Math.ceil(this.from / stride); tick * stride < this.to; ++tick) {
      const x = this.xOf(tick * stride);
      this.context.fillStyle = "#e4e7eb";
      this.context.fillRect(Math.round(x), 4, 1, height);
      this.text(tick ? duration(tick * stride, 12) : "0", x + 4, 10);
    }
  }

  drawTasks() {
    const { context, tasks, data, rowHeight } = this;
    data.workers.forEach((_, worker) => {
      const y = this.yOf(worker);
      if (worker % Math.ceil(13 / rowHeight) === 0) this.text(this.workerName(worker), this.left - 8, y + rowHeight / 2, "right");
      let task = tasks.next(worker, this.from);
      while (task < tasks.firstOf[worker + 1] && tasks.start[task] < this.to) {
        const [x, width] = this.box(tasks.start[task], tasks.end[task]);
        const { codelet } = tasks.kindOf(task);
        context.fillStyle = data.colours[codelet];
        context.fillRect(x, y, width > 3 ? width - 0.7 : width, rowHeight > 4 ? rowHeight - 2 : rowHeight);
        if (rowHeight > 14 && width > 8 * data.names[codelet].length + 6) this.text(data.names[codelet], x + 3, y + rowHeight / 2 - 1, "left", "#102030");
        task = tasks.next(worker, this.timeAt(x + width), task + 1);
      }
    });
  }

  drawMarks() {
    const { context, tasks } = this;
    const outline = (list, colour) => {
      let drawnUntil = -1;
      context.strokeStyle = colour;
      for (const task of list) {
        if (tasks.end[task] < this.from || tasks.start[task] > this.to) continue;
        const [x, width] = this.box(tasks.start[task], tasks.end[task]);
        if (list.length > this.width && x + width < drawnUntil + 3) continue;
        context.strokeRect(x, this.yOf(tasks.worker[task]), width, Math.max(1, this.rowHeight - 2));
        drawnUntil = x + width;
      }
    };
    context.lineWidth = 2;
    outline(this.marked, "#000");
    if (this.chosen >= 0) outline([this.chosen, ...tasks.before(this.chosen)], "#d6008f");
    context.lineWidth = 1.25;
  }

  drawFrame(top, title) {
    this.context.fillStyle = "#9aa5b1";
    this.context.fillRect(this.left, top + Chart.panelHeight, this.width, 1);
    return this.text(title, this.left + 4, top - 9, "left", "#1f2933");
  }

  drawCurves(top, title, unit, curves) {
    const { context } = this;
    const stride = this.data.workers.length > 64 ? 6 : 2;
    const xs = Array.from({ length: Math.floor(this.width / stride) }, (_, k) => this.left + k * stride);
    const values = curves.map(([, valueAt]) => xs.map((x) => valueAt(this.timeAt(x), this.timeAt(x + stride))));
    const most = values.flat().reduce((a, b) => Math.max(a, b), 1);
    let legendAt = this.drawFrame(top, title);
    this.text(quantity(most, unit), this.left - 8, top + 4, "right");
    this.text("0", this.left - 8, top + Chart.panelHeight - 4, "right");
    curves.forEach(([name], curve) => {
      context.strokeStyle = Chart.palette[curve % Chart.palette.length];
      legendAt = this.text(name, legendAt + 12, top - 9, "left", context.strokeStyle);
      context.beginPath();
      xs.forEach((x, k) => context.lineTo(x, top + Chart.panelHeight * (1 - values[curve][k] / most)));
      context.stroke();
    });
  }

  drawSteps(top) {
    const shown = this.steps.filter(({ start, end }) => end >= this.from && start <= this.to);
    const algorithms = [...new Set(shown.map((step) => step.algorithm))];
    const colourOf = (algorithm) => Chart.palette[algorithms.indexOf(algorithm) % Chart.palette.length];
    const lastStep = shown.reduce((most, { step }) => Math.max(most, step), 0);
    const height = Chart.panelHeight / (lastStep + 1);
    let legendAt = this.drawFrame(top, "Progress by step");
    for (const algorithm of algorithms) legendAt = this.text(this.data.names[algorithm], legendAt + 12, top - 9, "left", colourOf(algorithm));
    this.text("step 0", this.left - 8, top + 4, "right");
    if (lastStep > 0) this.text(`step ${lastStep}`, this.left - 8, top + Chart.panelHeight - 4, "right");
    this.context.globalAlpha = 0.7;
    for (let k = 0; k < shown.length; k += Math.ceil(shown.length / 5000)) {
      const [x, width] = this.box(shown[k].start, shown[k].end);
      this.context.fillStyle = colourOf(shown[k].algorithm);
      this.context.fillRect(x, top + shown[k].step * height, width, Math.max(1, height - 1));
    }
  }
}
