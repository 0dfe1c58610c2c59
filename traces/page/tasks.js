// Unpacks the tasks, and answers questions about them. Times are nanoseconds from the first start.

async function unpackColumn(text) {
  const packed = atob(text);
  const deflated = new Uint8Array(packed.length);
  for (let k = 0; k < packed.length; ++k) deflated[k] = packed.charCodeAt(k);
  const stream = new Response(deflated).body.pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const values = new Float64Array(bytes.length);
  let count = 0;
  for (let k = 0; k < bytes.length; ) {
    let bits = 0;
    for (let scale = 1, more = true; more; scale *= 128) {
      more = bytes[k] >= 128;
      bits += (bytes[k++] & 127) * scale;
    }
    values[count++] = bits % 2 ? -(bits + 1) / 2 : bits / 2;
  }
  return values.subarray(0, count);
}

function addUp(values) {
  for (let k = 1; k < values.length; ++k) values[k] += values[k - 1];
  return values;
}

/** The first place from `from` to `to` whose value is above `limit`, in rising values. */
function firstAbove(values, limit, from = 0, to = values.length) {
  while (from < to) {
    const middle = (from + to) >>> 1;
    if (values[middle] > limit) to = middle;
    else from = middle + 1;
  }
  return from;
}

class Tasks {
  static async unpack(packed, workerCount) {
    const columns = {};
    for (const [name, text] of Object.entries(packed.columns)) columns[name] = await unpackColumn(text);
    return new Tasks(packed, columns, workerCount);
  }

  constructor({ count, tick, steps, inFull, kinds }, columns, workerCount) {
    Object.assign(this, columns, { count, inFull });
    this.kinds = kinds.map(([codelet, algorithm, call, flops]) => ({ codelet, algorithm, call, flops }));
    for (const name of ["worker", "step", "row", "column", "priority"]) addUp(this[name]);
    for (const name of ["sinceReady", "sinceSubmitted", "forData"]) {
      this[name] = this[name].map((code) => tick * (2 ** (code / steps) - 1));
    }
    this.end = addUp(this.gap.map((gap, k) => tick * (gap + this.duration[k])));
    this.start = this.end.map((end, k) => end - tick * this.duration[k]);
    this.flopsThrough = addUp(this.kind.map((kind) => this.kinds[kind].flops));
    this.firstOf = Array.from({ length: workerCount + 1 }, (_, worker) => firstAbove(this.worker, worker - 1));
    this.sorted = {
      submitted: this.start.map((start, k) => start - this.sinceSubmitted[k]).sort(),
      ready: this.start.map((start, k) => start - this.sinceReady[k]).sort(),
      started: this.start.slice().sort(),
      ended: this.end.slice().sort(),
    };
    this.makespan = Math.max(1, this.sorted.ended[count - 1]);
    this.predecessorsAt = new Uint32Array(count);
    for (let k = 1; k < count; ++k) {
      this.predecessorsAt[k] = this.predecessorsAt[k - 1] + 1 + this.predecessors[this.predecessorsAt[k - 1]];
    }
  }

  kindOf(task) {
    return this.kinds[this.kind[task]];
  }

  before(task) {
    const at = this.predecessorsAt[task];
    return Array.from(this.predecessors.subarray(at + 1, at + 1 + this.predecessors[at]), (offset) => task + offset);
  }

  /** The worker's first task that ends after `time`, or the place after its last. */
  next(worker, time, from = this.firstOf[worker]) {
    return firstAbove(this.end, time, from, this.firstOf[worker + 1]);
  }

  countBetween(entered, left, time) {
    return Math.max(0, firstAbove(this.sorted[entered], time) - firstAbove(this.sorted[left], time));
  }

  /** Up to a constant, with each task's flops spread evenly over its duration. */
  flopsUntil(time) {
    let flops = 0;
    for (let worker = 0; worker + 1 < this.firstOf.length; ++worker) {
      const task = this.next(worker, time);
      flops += task > 0 ? this.flopsThrough[task - 1] : 0;
      if (task < this.firstOf[worker + 1] && this.start[task] < time) {
        flops += (this.kindOf(task).flops * (time - this.start[task])) / (this.end[task] - this.start[task]);
      }
    }
    return flops;
  }

  /** When each step of each call began and ended, in the order of the program. */
  steps() {
    const calls = new Map();
    for (let task = 0; task < this.count; ++task) {
      const { call, algorithm } = this.kindOf(task);
      if (!calls.has(call)) calls.set(call, new Map());
      const steps = calls.get(call);
      const span = steps.get(this.step[task]) ?? { call, algorithm, step: this.step[task], start: Infinity, end: 0 };
      span.start = Math.min(span.start, this.start[task]);
      span.end = Math.max(span.end, this.end[task]);
      steps.set(span.step, span);
    }
    return [...calls.values()].flatMap((steps) => [...steps.values()]).sort((a, b) => a.call - b.call || a.step - b.step);
  }
}
