// Plays a film (see film.py). The whole film is in the browser, so a step needs no kernel.

const WARP_SIZE = 32;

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

function codePanel(parent, film) {
  const panel = add(parent, "div", "code");
  const lines = film.listing.map(([number, text], k) => {
    const line = add(panel, "div", "line", `${String(number).padStart(4)}  ${text}`);
    line.classList.toggle("starts-function", k > 0 && text.startsWith("@"));
    return line;
  });
  return (index) => {
    const current = lines[film.frames[index].line];
    lines.forEach((line) => line.classList.toggle("current", line === current));
    panel.scrollTop = current.offsetTop - panel.clientHeight / 2;
  };
}

function lanePanel(parent, film) {
  const heading = add(parent, "div", "heading");
  const lanes = grid(parent, film.threads, WARP_SIZE, "lane", (warp) => `warp ${warp}`);
  lanes.forEach((lane, thread) => (lane.textContent = thread % WARP_SIZE));
  return (index) => {
    const active = new Set(film.frames[index].threads);
    heading.textContent = `Active lanes: ${active.size} of ${film.threads}`;
    lanes.forEach((lane, thread) => lane.classList.toggle("active", active.has(thread)));
  };
}

function memoryPanel(parent, film, number) {
  const { name, size, shown, columns } = film.arrays[number];
  const part = shown < size ? ` (the first ${shown} of ${size} elements)` : "";
  add(parent, "div", "heading", `Shared array ${name} after this line${part}`);
  const cells = grid(parent, shown, columns, "element", (row) => row * columns);
  const own = (accesses) => accesses.filter(([array]) => array === number);
  const writes = film.frames.map((frame) => own(frame.writes));
  const widest = writes.flat().reduce((most, [, , value]) => Math.max(most, value.length), 2);
  cells.forEach((cell) => (cell.style.width = `${widest + 1}ch`));
  return (index) => {
    const held = new Map(writes.slice(0, index + 1).flatMap((w) => w.map(([, k, v]) => [k, v])));
    const read = new Set(own(film.frames[index].reads).map(([, k]) => k));
    const written = new Set(writes[index].map(([, k]) => k));
    cells.forEach((cell, k) => {
      cell.textContent = held.get(k) ?? "?";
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

function render({ model, el }) {
  const film = model.get("film");
  const last = film.frames.length - 1;
  const root = add(el, "div", "cudalearn-stepper");
  for (const [name, colour] of Object.entries(model.get("colours"))) {
    root.style.setProperty(`--${name}`, colour);
  }

  const controls = add(root, "div", "controls");
  const back = add(controls, "button", "", "Back");
  const next = add(controls, "button", "", "Next line");
  const access = add(controls, "button", "", "Next shared access");
  const slider = Object.assign(add(controls, "input"), { type: "range", min: 0, max: last });
  slider.setAttribute("aria-label", "Step");
  const status = add(controls, "span", "status");
  status.setAttribute("role", "status");
  if (film.error) add(root, "div", "error", film.error);

  const panels = [
    codePanel(root, film),
    lanePanel(root, film),
    ...film.arrays.map((_, number) => memoryPanel(root, film, number)),
  ];
  if (film.arrays.length) legend(root);

  const nextAccess = (index) =>
    film.frames.findIndex((frame, k) => k > index && frame.reads.length + frame.writes.length);

  function goTo(index) {
    slider.value = index;
    const [line] = film.listing[film.frames[index].line];
    status.textContent = `Step ${index + 1} of ${last + 1}, line ${line}`;
    back.disabled = index === 0;
    next.disabled = index === last;
    access.disabled = nextAccess(index) < 0;
    panels.forEach((update) => update(index));
  }

  back.onclick = () => goTo(slider.valueAsNumber - 1);
  next.onclick = () => goTo(slider.valueAsNumber + 1);
  access.onclick = () => goTo(nextAccess(slider.valueAsNumber));
  slider.oninput = () => goTo(slider.valueAsNumber);
  goTo(0);
}

export default { render };
