// Plays a film (see film.py). The whole film is in the browser, so a step needs no kernel.
// Each panel is a function that builds it, and returns another that brings it up to date.

const WARP_SIZE = 32;
const MOST_LABELLED_WARPS = 4;
const MOST_LABELLED_COLUMNS = 17;
const MOST_LABELLED_ELEMENTS = 16 * 17;

function add(parent, tag, className = "", text = "") {
  const child = Object.assign(document.createElement(tag), { className, textContent: text });
  return parent.appendChild(child);
}

// Cells in rows, each row under a label. Returns the cells.
function grid(parent, count, columns, className, rowLabel) {
  const body = add(parent, "div", "grid");
  body.style.gridTemplateColumns = `max-content repeat(${columns}, max-content)`;
  return Array.from({ length: count }, (_, k) => {
    if (k % columns === 0) add(body, "span", "label", rowLabel(k / columns));
    return add(body, "span", className);
  });
}

function checkbox(parent, text, onChange) {
  const label = add(parent, "label");
  const box = Object.assign(add(label, "input"), { type: "checkbox" });
  label.append(text);
  box.onchange = () => onChange(box.checked);
  return box;
}

function shown(value, { isExact }) {
  const rounded = (number) => String(Number(Number(number).toPrecision(4)));
  return isExact ? value : value.replace(/\d+\.\d+(e[-+]\d+)?/g, rounded);
}

function threadName(thread, [width, height, depth]) {
  const index = [thread % width, Math.floor(thread / width) % height];
  if (depth > 1) index.push(Math.floor(thread / (width * height)));
  return height * depth > 1 ? `(${index.join(", ")})` : String(thread);
}

// A thread's entry in a row of a frame, if it has one.
function valueOf(row, frame, thread) {
  const place = (row.threads ?? frame.threads).indexOf(thread);
  return place < 0 ? undefined : row.values[row.values.length > 1 ? place : 0];
}

// By name, what each of these threads holds after a frame, and whether that frame set it.
function variablesAt(frames, index, threads) {
  const found = new Map();
  let rest = threads;
  for (let k = index; k >= 0 && rest.length; k--) {
    const frame = frames[k];
    if (frame.call !== frames[index].call) continue;
    for (const row of [...frame.variables].reverse()) {
      const held = found.get(row.name) ?? new Map();
      for (const thread of rest) {
        const value = held.has(thread) ? undefined : valueOf(row, frame, thread);
        if (value !== undefined) held.set(thread, { value, isNew: k === index });
      }
      // Ends up ordered by first assignment, latest first, so that rows keep their places.
      found.delete(row.name);
      found.set(row.name, held);
    }
    if (frame.begins_call) rest = rest.filter((thread) => !frame.threads.includes(thread));
  }
  return found;
}

function codePanel(parent, film, actions) {
  const panel = add(parent, "div", "code");
  const ran = new Set(film.frames.map((frame) => frame.line));
  const lines = film.listing.map(([number, text], k) => {
    const line = add(panel, "div", "line", `${String(number).padStart(4)}  ${text}`);
    line.classList.toggle("starts-function", k > 0 && text.startsWith("@"));
    line.classList.toggle("ran", ran.has(k));
    line.title = ran.has(k) ? "Click to run to this line" : "";
    line.onclick = () => actions.runTo((frame) => frame.line === k);
    return line;
  });
  return ({ frame }) => {
    const current = lines[frame.line];
    lines.forEach((line) => line.classList.toggle("current", line === current));
    current.classList.toggle("faulty", Boolean(frame.fault));
    panel.scrollTop = current.offsetTop - panel.clientHeight / 2;
  };
}

function lanePanel(parent, film, count, actions) {
  const heading = add(parent, "div", "heading");
  const isDense = count > MOST_LABELLED_WARPS * WARP_SIZE;
  const panel = add(parent, "div", isDense ? "lanes dense" : "lanes");
  const label = (warp) => (isDense && warp % 4 ? "" : `warp ${warp}`);
  const lanes = grid(panel, count, WARP_SIZE, "lane", label);
  lanes.forEach((lane, thread) => {
    lane.textContent = isDense ? "" : thread % WARP_SIZE;
    lane.title = `thread ${threadName(thread, film.block_shape)}`;
    lane.onclick = () => actions.change({ thread });
  });
  return (state) => {
    const active = new Set(state.frame.threads);
    heading.textContent = `Active lanes: ${active.size} of ${count}`;
    lanes.forEach((lane, thread) => {
      lane.classList.toggle("active", active.has(thread));
      lane.classList.toggle("chosen", thread === state.thread);
    });
  };
}

function variablePanel(parent, film, count, actions) {
  const heading = add(parent, "div", "heading");
  const panel = add(parent, "div", "variables");
  return (state) => {
    const { frame, index, thread: chosen } = state;
    const first = chosen - (chosen % WARP_SIZE);
    const threads = Array.from({ length: Math.min(WARP_SIZE, count - first) }, (_, k) => first + k);
    heading.textContent = `Warp ${first / WARP_SIZE} after this line`;
    const scrolled = panel.scrollTop;
    panel.replaceChildren();
    const table = add(panel, "table");

    function addRow(name, className, cellOf) {
      const row = add(table, "tr", className);
      row.dataset.name = name;
      add(row, "th", "", name);
      for (const thread of threads) {
        const { value = "", isNew = false } = cellOf(thread) ?? {};
        const cell = add(row, "td", "", shown(value, state));
        cell.classList.toggle("new", isNew);
        cell.classList.toggle("idle", !frame.threads.includes(thread));
        cell.classList.toggle("chosen", thread === chosen);
        cell.onclick = () => actions.change({ thread });
      }
    }

    function addCommonRow(name, value) {
      const row = add(table, "tr", "common");
      add(row, "th", "", name);
      add(Object.assign(add(row, "td"), { colSpan: threads.length }), "span", "", value);
    }

    addRow("thread", "threads", (thread) => ({ value: threadName(thread, film.block_shape) }));
    for (const row of frame.accesses) {
      addRow(row.name, "access", (thread) => ({ value: valueOf(row, frame, thread) }));
    }
    // The newest first, which leaves the arguments at the bottom.
    for (const [name, held] of variablesAt(film.frames, index, threads)) {
      const values = new Set(threads.map((thread) => held.get(thread)?.value));
      const [common] = values;
      // A whole array's description would make every column wide.
      if (values.size === 1 && common?.includes(":")) addCommonRow(name, common);
      else addRow(name, "variable", (thread) => held.get(thread));
    }
    table.style.setProperty("--names", `${table.querySelector("th").offsetWidth + 6}px`);
    const column = table.querySelector("td.chosen");
    const left = column.offsetLeft - table.querySelector("th").offsetWidth;
    const right = column.offsetLeft + column.offsetWidth - panel.clientWidth;
    panel.scrollTo(Math.min(Math.max(panel.scrollLeft, right), left), scrolled);
  };
}

function memoryPanel(parent, film, number) {
  const { name, size, shown: count, columns } = film.arrays[number];
  const part = count < size ? ` (the first ${count} of ${size} elements)` : "";
  const heading = add(parent, "div", "heading", `Shared array ${name} after this line${part} `);
  const panel = add(parent, "div", "tile");
  const cells = grid(panel, count, columns, "element", (row) => row * columns);
  if (columns > MOST_LABELLED_COLUMNS || count > MOST_LABELLED_ELEMENTS) {
    panel.classList.add("dense");
    checkbox(heading, "values", (isOn) => panel.classList.toggle("dense", !isOn));
  }
  const own = (accesses) => accesses.filter(([array]) => array === number);
  const writes = film.frames.map((frame) => own(frame.writes));
  const values = [...new Set(writes.flat().map(([, , value]) => value))];
  const [exact, short] = [true, false].map((isExact) =>
    values.reduce((most, value) => Math.max(most, shown(value, { isExact }).length), 2),
  );
  return (state) => {
    const { index, frame } = state;
    const held = new Map(writes.slice(0, index + 1).flatMap((w) => w.map(([, k, v]) => [k, v])));
    const read = new Set(own(frame.reads).map(([, k]) => k));
    const written = new Set(writes[index].map(([, k]) => k));
    panel.style.setProperty("--width", `${(state.isExact ? exact : short) + 0.5}ch`);
    cells.forEach((cell, k) => {
      cell.textContent = shown(held.get(k) ?? "?", state);
      cell.title = `row ${Math.floor(k / columns)}, column ${k % columns}: ${held.get(k) ?? "?"}`;
      cell.classList.toggle("held", held.has(k));
      cell.classList.toggle("read", read.has(k));
      cell.classList.toggle("written", written.has(k));
    });
  };
}

function legend(parent) {
  const key = add(parent, "div", "key");
  add(key, "span", "element read", "read");
  add(key, "span", "element written", "written");
  add(key, "span", "element", "? never written");
}

// Each has a name, a key, a direction, and a test for the frame at which to stop.
const MOVES = [
  ["Back", "ArrowLeft", -1, () => true],
  ["Next line", "ArrowRight", 1, () => true],
  ["Next shared access", "s", 1, (frame) => frame.reads.length + frame.writes.length],
  ["Next barrier", "b", 1, (frame) => frame.is_barrier],
];

function controlPanel(parent, film, count, actions) {
  const [moves, choices] = [add(parent, "div", "controls"), add(parent, "div", "controls")];
  const buttons = MOVES.map(([name, key, direction, test]) => {
    const button = add(moves, "button", "", name);
    button.title = `Key: ${key.replace("Arrow", "")}`;
    button.onclick = () => actions.move(direction, test);
    return button;
  });
  if (film.frames.some((frame) => frame.fault)) {
    Object.assign(add(moves, "button", "", "To the fault"), { onclick: actions.toFault, title: "Key: f" });
  }
  const last = film.frames.length - 1;
  const slider = Object.assign(add(moves, "input"), { type: "range", min: 0, max: last });
  slider.setAttribute("aria-label", "Step");
  slider.oninput = () => actions.change({ index: slider.valueAsNumber });

  const label = add(choices, "label", "", "Thread");
  const thread = Object.assign(add(label, "input"), { type: "number", min: 0, max: count - 1 });
  thread.oninput = () => {
    if (thread.value && thread.validity.valid) actions.change({ thread: thread.valueAsNumber });
  };
  checkbox(choices, "Follow it", (follows) => actions.change({ follows }));
  checkbox(choices, "Full precision", (isExact) => actions.change({ isExact }));
  const status = add(choices, "span", "status");
  status.setAttribute("role", "status");
  const ending = film.is_cut ? "Later steps were not kept." : "The block ran nothing after this.";

  return (state) => {
    slider.value = state.index;
    thread.value = state.thread;
    const [line] = film.listing[state.frame.line];
    status.textContent = `Step ${state.index + 1} of ${last + 1}, line ${line}.`;
    if (state.index === last) status.textContent += ` ${ending}`;
    // A button that is really disabled would drop the keyboard's focus.
    MOVES.forEach(([, , direction, test], k) =>
      buttons[k].setAttribute("aria-disabled", actions.find(direction, test) < 0),
    );
  };
}

function faultPanel(parent, film) {
  const panel = add(parent, "div", "error");
  return ({ frame }) => {
    panel.textContent = frame.fault || film.alarm.join("\n");
    panel.hidden = !panel.textContent;
  };
}

function listenToKeys(root, state, count, film, actions) {
  const keys = {
    ...Object.fromEntries(MOVES.map(([, key, ...move]) => [key, () => actions.move(...move)])),
    ArrowUp: () => actions.change({ thread: Math.max(state.thread - 1, 0) }),
    ArrowDown: () => actions.change({ thread: Math.min(state.thread + 1, count - 1) }),
    Home: () => actions.change({ index: 0 }),
    End: () => actions.change({ index: film.frames.length - 1 }),
    f: actions.toFault,
  };
  root.tabIndex = 0;
  // JupyterLab has its own uses for these keys, such as folding a section.
  root.setAttribute("data-lm-suppress-shortcuts", "true");
  root.onkeydown = (event) => {
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey);
    if (!isPlain || !(event.key in keys) || event.target.type === "number") return;
    event.preventDefault();
    event.stopPropagation();
    keys[event.key]();
  };
}

function render({ model, el }) {
  const film = JSON.parse(model.get("film"));
  const { frames } = film;
  const count = film.block_shape.reduce((a, b) => a * b);
  const state = { index: 0, thread: film.culprit ?? 0, follows: false, isExact: false };
  const counts = (frame) => !state.follows || frame.threads.includes(state.thread);
  const actions = {
    change(news) {
      Object.assign(state, news);
      state.frame = frames[state.index];
      panels.forEach((update) => update(state));
    },
    find(direction, test, from = state.index) {
      let k = from + direction;
      while (k in frames && !(counts(frames[k]) && test(frames[k]))) k += direction;
      return k in frames ? k : -1;
    },
    move(direction, test) {
      const index = actions.find(direction, test);
      if (index >= 0) actions.change({ index });
    },
    runTo(test) {
      const index = [state.index, -1].map((from) => actions.find(1, test, from)).find((k) => k >= 0);
      if (index !== undefined) actions.change({ index });
    },
    toFault() {
      const index = frames.findIndex((frame) => frame.fault);
      if (index >= 0) actions.change({ index, thread: film.culprit ?? state.thread });
    },
  };

  const root = add(el, "div", "cudalearn-stepper");
  root.setAttribute("role", "group");
  root.setAttribute("aria-label", `Stepper for ${film.title}`);
  for (const [name, colour] of Object.entries(model.get("colours"))) {
    root.style.setProperty(`--${name}`, colour);
  }
  const panels = [controlPanel(root, film, count, actions)];
  const sides = add(root, "div", "sides");
  const threadSide = add(sides, "div", "thread-side");
  add(threadSide, "div", "heading", film.title);
  panels.push(
    codePanel(threadSide, film, actions),
    lanePanel(threadSide, film, count, actions),
    variablePanel(threadSide, film, count, actions),
    faultPanel(root, film),
  );
  if (film.arrays.length) {
    const memorySide = add(sides, "div", "memory-side");
    panels.push(...film.arrays.map((_, number) => memoryPanel(memorySide, film, number)));
    legend(memorySide);
  }
  listenToKeys(root, state, count, film, actions);
  actions.change({});
}

export default { render };
