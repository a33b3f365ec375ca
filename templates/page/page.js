/**
 * The steps at which something changes, from step 0 on, each with its new value.
 * @template T
 * @typedef {[number, T][]} Track
 */
/**
 * @typedef {{name: string, picture: number}} Drawing
 * @typedef {Drawing & {active: Track<number[]>, status: Track<string>, remark: Track<string>,
 *   firings: [step: number, transition: number][]}} Actor
 * @typedef {{cycleStart: ?number, steps: [object: string, sentence: string][], objects: Actor[],
 *   tables: [string, [string, Track<string>][]][], lit: Track<[link: number, how: string][]>,
 *   charts: Charts}} Film
 * @typedef {{picture: number, width: number, height: number}} Sized
 * @typedef {{first: number, last: number, text: string, timeline: ?Sized}} Fold
 * @typedef {{sequence: number, timeline: ?number, column: number, folds: Fold[],
 *   pieces: {first: number, fold: ?number, sequence: Sized, timeline: ?Sized}[]}} Charts
 * @typedef {{name: string, property: string, verdict: string, unvisited: ?string, violation: ?string, expect: string, unexpected: boolean,
 *   states: number, transitions: number, seconds: number, cause: ?string, notes: string[], advice: string[],
 *   neverRan: string[], classes: Drawing[], relations: ?number, film: ?Film}} Item
 * @typedef {{severity: string, code: string, message: string, place: string, excerpt: ?string, help: ?string}} Diagnostic
 * @typedef {(step: number) => void} Painter
 */

const MOST_NUMBERS = 2;
const PLAY_MILLISECONDS = 700;

/** @type {{items: Item[], diagnostics: Diagnostic[], classes: Drawing[], relations: ?number, pictures: string[]}} */
const data = JSON.parse(byId("data").textContent);
const slider = /** @type {HTMLInputElement} */ (byId("slider"));
/**
 * @type {{item: Item | undefined, step: number, painters: Painter[], timer: number,
 *   opened: Set<Fold>, refolders: (() => void)[], observers: IntersectionObserver[]}}
 */
const view = { item: undefined, step: 0, painters: [], timer: 0, opened: new Set(), refolders: [], observers: [] };

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Strings become text, never markup.
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/**
 * A sentence whose `quoted` parts are set as code.
 * @param {string} text
 */
function prose(text) {
  return text.split(/`([^`]+)`/).map((part, position) => (position % 2 ? make("code", "", part) : part));
}

/**
 * Pictures are the only markup in the data, and were escaped when they were drawn.
 * @param {HTMLElement} holder
 * @param {number[]} pictures
 */
function draw(holder, pictures) {
  holder.innerHTML = pictures.map((picture) => data.pictures[picture]).join("");
  return holder;
}

/**
 * The elements that have a `data-` attribute, each with its value.
 * @param {Element} holder
 * @param {string} name
 * @returns {[Element, number][]}
 */
function numbered(holder, name) {
  return [...holder.querySelectorAll(`[data-${name}]`)].map((own) => [own, Number(own.getAttribute(`data-${name}`))]);
}

/**
 * How many entries are at or before a step.
 * @param {[number, unknown][]} entries
 * @param {number} step
 */
function countUpTo(entries, step) {
  let [low, high] = [0, entries.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (entries[middle][0] <= step) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * @template T
 * @param {Track<T>} track
 * @param {number} step
 */
function valueAt(track, step) {
  return track[countUpTo(track, step) - 1][1];
}

/**
 * @param {Element} group
 * @param {string} selector
 * @param {string} text
 */
function write(group, selector, text) {
  const element = group.querySelector(selector);
  if (element && element.textContent !== text) element.textContent = text;
}

/** @param {Drawing} drawing */
function figure({ name, picture }) {
  const zoom = make("button", "", "1:1");
  const caption = make("figcaption", "", make("b", "", name), make("span", "quiet"), zoom);
  const element = make("figure", "", caption, draw(make("div", ""), [picture]));
  element.dataset.object = name;
  zoom.title = "Full size, or fitted to the page";
  zoom.onclick = () => element.classList.toggle("full");
  byId("diagrams").append(element);
  const width = Number(element.querySelector("svg")?.getAttribute("width"));
  element.style.setProperty("--width", `${width}px`);
  zoom.hidden = width < 600;
  return element;
}

/**
 * @param {Actor} actor
 * @param {Film} film
 * @returns {Painter}
 */
function actorPainter(actor, film) {
  const element = figure(actor);
  const [vertices, transitions, remarks] = ["vertex", "transition", "remark"].map((name) => numbered(element, name));
  const firstVisits = new Map(actor.active.flatMap(([step, own]) => own.map((vertex) => /** @type {const} */ ([vertex, step]))).reverse());
  const firings = Map.groupBy(actor.firings, ([, transition]) => transition);
  return (step) => {
    const active = valueAt(actor.active, step);
    const remark = valueAt(actor.remark, step);
    element.classList.toggle("stepping", film.steps[step - 1]?.[0] === actor.name);
    const isDrawn = remarks.some(([, vertex]) => vertex === active.at(-1));
    write(element, "figcaption .quiet", [valueAt(actor.status, step), isDrawn ? "" : remark].filter(Boolean).join(", "));
    for (const [shape, vertex] of vertices) {
      shape.classList.toggle("active", active.includes(vertex));
      shape.classList.toggle("visited", (firstVisits.get(vertex) ?? Infinity) <= step);
    }
    for (const [group, vertex] of remarks) write(group, "text", vertex === active.at(-1) ? remark : "");
    for (const [arrow, transition] of transitions) {
      const own = firings.get(transition) ?? [];
      const count = countUpTo(own, step);
      const latest = own.slice(Math.max(0, count - MOST_NUMBERS), count).map(([number]) => number);
      arrow.classList.toggle("visited", count > 0);
      arrow.classList.toggle("cycle", (latest.at(-1) ?? 0) > (film.cycleStart ?? Infinity));
      arrow.classList.toggle("fired", latest.at(-1) === step);
      write(arrow, ".number", (count > MOST_NUMBERS ? "…" : "") + latest.join(","));
    }
  };
}

/**
 * @param {[string, [string, Track<string>][]]} table
 * @returns {Painter[]}
 */
function tablePainters([title, rows]) {
  const table = make("table", "");
  byId("tables").append(make("h3", "", title), table);
  return rows.map(([name, track]) => {
    const cell = make("td", "");
    const row = table.appendChild(make("tr", "", make("th", "", name), cell));
    return (step) => {
      const [now, before] = [step, Math.max(0, step - 1)].map((own) => valueAt(track, own));
      row.classList.toggle("changed", now !== before);
      cell.replaceChildren(now, now === before ? "" : make("del", "quiet", before));
    };
  });
}

/**
 * The fold that a step is in.
 * @param {number} step
 */
function foldAt(step) {
  return view.item?.film?.charts.folds.find(({ first, last }) => first <= step && step <= last);
}

/**
 * A fold is open if the user has opened it, and while the step on show is in it.
 * @param {Fold} fold
 */
function isOpen(fold) {
  return view.opened.has(fold) || (fold.first <= view.step && view.step <= fold.last);
}

/** @param {Fold} fold */
function toggle(fold) {
  if (isOpen(fold)) view.opened.delete(fold);
  else view.opened.add(fold);
  if (isOpen(fold) && !view.opened.has(fold)) go(fold.first - 1);
  for (const refold of view.refolders) refold();
}

/**
 * Sets out a chart. Each piece keeps its room, but is drawn only while it is near the view or has the step on show.
 * @param {"sequence" | "timeline"} name
 * @param {Charts} charts
 * @param {(fold: Fold) => HTMLElement} face What stands for a fold.
 * @returns {(step: number) => {holder: HTMLElement, first: number}} Brings out the piece that has a step.
 */
function layOut(name, charts, face) {
  const chart = draw(byId(name), [charts[name] ?? 0]);
  /** @type {Map<Fold, HTMLElement>} */
  const buttons = new Map();
  const pieces = charts.pieces.map((piece) => {
    const fold = piece.fold === null ? undefined : charts.folds[piece.fold];
    if (fold && !buttons.has(fold)) {
      const button = chart.appendChild(make("button", "fold", face(fold)));
      button.onclick = () => toggle(fold);
      buttons.set(fold, button);
    }
    const { picture, width, height } = /** @type {Sized} */ (piece[name]);
    const holder = chart.appendChild(make("div", "piece"));
    Object.assign(holder.style, { width: `${width}px`, height: `${height}px` });
    holder.dataset.first = String(piece.first);
    return { holder, picture, fold, first: piece.first, isNear: false };
  });
  let current = pieces[0];
  const update = () => {
    for (const [fold, button] of buttons) button.ariaExpanded = String(isOpen(fold));
    for (const piece of pieces) {
      piece.holder.toggleAttribute("hidden", piece.fold !== undefined && !isOpen(piece.fold));
      const isWanted = piece.isNear || piece === current;
      if (isWanted !== piece.holder.hasChildNodes()) draw(piece.holder, isWanted ? [piece.picture] : []);
    }
  };
  const byHolder = new Map(pieces.map((piece) => [/** @type {Element} */ (piece.holder), piece]));
  const observer = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) Object.assign(byHolder.get(target) ?? {}, { isNear: isIntersecting });
    update();
  }, { root: chart, rootMargin: "300px" });
  for (const { holder } of pieces) observer.observe(holder);
  view.observers.push(observer);
  view.refolders.push(update);
  return (step) => {
    current = pieces.findLast(({ first }) => first <= step) ?? current;
    update();
    return current;
  };
}

/**
 * @param {Film} film
 * @returns {Painter}
 */
function sequencePainter({ charts }) {
  const chart = byId("sequence");
  const pieceAt = layOut("sequence", charts, ({ text }) => make("span", "", text));
  chart.style.setProperty("--width", `${charts.pieces[0].sequence.width}px`);
  chart.onclick = ({ target }) => {
    const band = target instanceof Element && target.closest("[data-step]");
    if (band) go(Number(band.getAttribute("data-step")));
  };
  /** @type {Element | null} */
  let current = null;
  return (step) => {
    const { holder } = pieceAt(step);
    current?.classList.remove("current");
    current = holder.querySelector(`[data-step="${step}"]`);
    current?.classList.add("current");
    chart.scrollTop = holder.offsetTop + Number(current?.querySelector(".band")?.getAttribute("y") ?? 0) - chart.clientHeight / 2;
    const x = Number(current?.querySelector(".shape")?.getAttribute("x") ?? chart.scrollLeft);
    if (x < chart.scrollLeft || x > chart.scrollLeft + chart.clientWidth - 150) chart.scrollLeft = x - chart.clientWidth / 2;
  };
}

/**
 * @param {Film} film
 * @returns {Painter}
 */
function timelinePainter({ charts }) {
  if (charts.timeline === null) return () => {};
  const chart = byId("timeline");
  const pieceAt = layOut("timeline", charts, ({ timeline }) => draw(make("span", ""), timeline ? [timeline.picture] : []));
  chart.onclick = ({ target, clientX }) => {
    const holder = target instanceof Element && target.closest(".piece");
    if (holder) go(Number(holder.getAttribute("data-first")) + Math.floor((clientX - holder.getBoundingClientRect().left) / charts.column));
  };
  /** @type {Element | null} */
  let cursor = null;
  return (step) => {
    const { holder, first } = pieceAt(step);
    const x = (step - first) * charts.column;
    cursor?.classList.remove("current");
    cursor = holder.querySelector(".cursor");
    cursor?.classList.add("current");
    cursor?.setAttribute("x", String(x));
    chart.scrollLeft = holder.offsetLeft + x - chart.clientWidth / 2;
  };
}

/**
 * @param {Film} film
 * @returns {Painter}
 */
function relationsPainter(film) {
  const links = numbered(byId("relations"), "link");
  return (step) => {
    const lit = new Map(valueAt(film.lit, step));
    for (const [group, link] of links) {
      group.setAttribute("class", `link ${lit.get(link) ?? ""}`);
      write(group, ".number", lit.get(link) ?? "");
    }
  };
}

/**
 * @param {Film} film
 * @returns {Painter}
 */
function controlsPainter({ steps, cycleStart, charts }) {
  const last = steps.length;
  byId("skip").hidden = byId("folds").hidden = !charts.folds.length;
  byId("folds").replaceChildren(...charts.folds.map((fold) => {
    const mark = make("span", "");
    Object.assign(mark.style, { left: `${(100 * fold.first) / last}%`, width: `${(100 * (fold.last - fold.first)) / last}%` });
    return mark;
  }));
  slider.max = String(last);
  byId("repeating").hidden = cycleStart === null;
  byId("repeating").style.width = `${(100 * (last - (cycleStart ?? 0))) / Math.max(last, 1)}%`;
  return (step) => {
    const [object, sentence] = steps[step - 1] ?? ["Start", "nothing has happened yet"];
    let lasso = "";
    if (cycleStart === last && step === last) lasso = "The run stays here for ever.";
    else if (cycleStart !== null && step > cycleStart) lasso = `↻ Steps ${cycleStart + 1} to ${last} repeat for ever.`;
    const fold = foldAt(step);
    const routine = make("span", "quiet", fold ? `Steps ${fold.first} to ${fold.last} are routine. ` : "");
    slider.value = String(step);
    byId("position").textContent = `Step ${step} of ${last}`;
    byId("position").setAttribute("href", link(view.item, step));
    byId("sentence").replaceChildren(make("b", "", object), `: ${sentence}. `, routine, make("em", "", lasso));
  };
}

/**
 * @param {Item | undefined} item
 * @param {number} [step]
 */
function link(item, step) {
  return `#item=${encodeURIComponent(item?.name ?? "")}${step === undefined ? "" : `&step=${step}`}`;
}

/** @param {number} wanted */
function paint(wanted) {
  view.step = Math.max(0, Math.min(wanted, view.item?.film?.steps.length ?? 0));
  for (const painter of view.painters) painter(view.step);
}

/** @param {number} step */
function go(step) {
  paint(step);
  history.replaceState(null, "", link(view.item, view.step));
}

/** Past the end of a lasso comes the first step that repeats. */
function advance() {
  const film = view.item?.film;
  if (!film) return;
  if (view.step < film.steps.length) go(view.step + 1);
  else if (film.cycleStart !== null && film.cycleStart < film.steps.length) go(film.cycleStart + 1);
  else play(false);
}

/** Goes on to the next step that is in no fold. */
function skip() {
  const fold = foldAt(view.step + 1);
  if (fold) go(fold.last + 1);
  else advance();
}

/** Playing passes over the folds that are closed. */
function playOn() {
  const fold = foldAt(view.step + 1);
  if (fold && isOpen(fold)) advance();
  else skip();
}

/** @param {boolean} on */
function play(on) {
  clearInterval(view.timer);
  view.timer = on ? setInterval(playOn, PLAY_MILLISECONDS) : 0;
  byId("play").textContent = on ? "Pause" : "Play";
  if (on && view.step === view.item?.film?.steps.length) go(0);
}

/** @param {Item} item */
function verdict(item) {
  const [className, sign] = item.unexpected ? ["bad", "✗"] : item.verdict === "inconclusive" ? ["bad", "?"] : ["good", "✓"];
  const unvisited = item.unvisited ? `; ${item.unvisited}` : "";
  return make("span", className, `${sign} ${item.verdict}${item.violation ? ` (${item.violation})` : ""}${unvisited}`);
}

/**
 * A long list would push the diagrams off the screen.
 * @param {HTMLElement[]} lines
 */
function folded(lines) {
  const shown = 3;
  if (lines.length <= shown + 1) return lines;
  return [...lines.slice(0, shown), make("details", "", make("summary", "", `${lines.length - shown} more`), ...lines.slice(shown))];
}

/** @param {Item} item */
function story(item) {
  const neverRan = item.neverRan.length ? [`Never ran: ${item.neverRan.join(", ")}`] : [];
  const lines = [...item.notes, ...item.advice, ...neverRan].map((line) => make("li", "", ...prose(line)));
  return [make("code", "quiet", item.property === item.name ? "" : item.property), make("p", "cause", ...prose(item.cause ?? "")), make("ul", "", ...folded(lines))];
}

/** @param {Item | undefined} item The design itself, if there is none. */
function show(item) {
  const film = item?.film;
  const { classes, relations } = item ?? data;
  const expected = make("span", "quiet", item?.verdict === "violated" && !item.unexpected ? ", as expected" : "");
  play(false);
  view.item = item;
  view.refolders = [];
  for (const observer of view.observers.splice(0)) observer.disconnect();
  data.items.forEach((own, row) => byId("items").children[row].setAttribute("aria-current", String(own === item)));
  byId("heading").replaceChildren(...(item ? [`${item.name} `, verdict(item), expected] : ["The design as drawn"]));
  byId("story").replaceChildren(...(item ? story(item) : []));
  for (const id of ["diagrams", "tables", "sequence", "timeline"]) byId(id).replaceChildren();
  byId("player").hidden = byId("sequence-part").hidden = !film;
  byId("tables").hidden = !film?.tables.length;
  byId("timeline-part").hidden = !film || film.charts.timeline === null;
  byId("relations-part").hidden = relations === null;
  draw(byId("relations"), relations === null ? [] : [relations]);
  classes.forEach(figure);
  byId("legend").textContent = [
    film?.objects.length && "A thick outline is active, and a thick arrow has just fired. Numbers are the latest steps that fired an arrow; dashed arrows repeat.",
    byId("diagrams").querySelector(".unreached") && "What is dotted never ran.",
    byId("diagrams").querySelector(".breach") && "What is thick and dashed has an error.",
  ].filter(Boolean).join(" ");
  view.painters = film ? [
    ...film.objects.map((actor) => actorPainter(actor, film)),
    ...film.tables.flatMap(tablePainters),
    ...[relationsPainter, controlsPainter, sequencePainter, timelinePainter].map((painter) => painter(film)),
  ] : [];
}

/** Shows what the address asks for; by default, the end of the first trace that is a surprise. */
function follow() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const usual = data.items.find((own) => own.unexpected) ?? data.items.find((own) => own.violation) ?? data.items.find((own) => own.film) ?? data.items[0];
  const item = wanted.has("design") ? undefined : (data.items.find((own) => own.name === wanted.get("item")) ?? usual);
  if (!item || item !== view.item) show(item);
  const step = Number.parseInt(wanted.get("step") ?? "", 10);
  paint(Number.isNaN(step) ? Infinity : step);
}

for (const item of data.items) {
  const name = make("a", "", item.name);
  name.setAttribute("href", link(item));
  const counts = [item.states.toLocaleString("en"), item.transitions.toLocaleString("en"), `${item.seconds.toFixed(3)} s`];
  const cells = [name, verdict(item), item.expect].map((content) => make("td", "", content));
  const notes = make("td", "", ...folded(item.notes.map((note) => make("div", "", ...prose(note)))));
  byId("items").append(make("tr", "", ...cells, ...counts.map((count) => make("td", "count", count)), notes));
}
byId("overview").hidden = !data.items.length;
byId("design-link").hidden = !data.classes.length;
const bySeverity = [...Map.groupBy(data.diagnostics, ({ severity }) => severity)];
byId("findings").textContent = bySeverity.map(([severity, { length }]) => `${length} ${severity}${length > 1 ? "s" : ""}`).join(", ");
byId("diagnostics").hidden = !data.diagnostics.length;
byId("diagnostics").toggleAttribute("open", !data.items.length || data.diagnostics.some(({ severity }) => severity === "error"));
for (const { severity, code, message, place, excerpt, help } of data.diagnostics) {
  const details = [make("div", "quiet", place), make("pre", "", excerpt ?? ""), make("div", "", ...prose(help ?? ""))];
  byId("diagnostics").append(make("div", `diagnostic ${severity}`, make("b", "", `${severity} ${code}: `), ...prose(message), ...details));
}

/** @type {[button: string, key: string, action: () => void][]} */
const controls = [
  ["first", "Home", () => go(0)],
  ["previous", "ArrowLeft", () => go(view.step - 1)],
  ["play", "p", () => play(!view.timer)],
  ["next", "ArrowRight", advance],
  ["skip", "s", skip],
  ["last", "End", () => go(Infinity)],
];
for (const [button, , action] of controls) byId(button).onclick = action;
slider.oninput = () => go(slider.valueAsNumber);
addEventListener("keydown", (event) => {
  const control = controls.find(([, key]) => key.toLowerCase() === event.key.toLowerCase());
  if (!control || !view.item?.film || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  control[2]();
});
addEventListener("hashchange", follow);
follow();
