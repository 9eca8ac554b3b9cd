"use strict";
{
const TERMS = {
  "case": "One benchmark with one combination of its parameters.",
  "finding": "A case got worse by more than its threshold, and stayed so for a while.",
  "regression": "A group of findings that one cause explains, over cases and machines. Its range is the commits that all of them have in common.",
  "threshold": "How much worse a case may get before that counts; asvgate.toml sets it.",
  "open": "Slower, and still so. It fails asvgate check.",
  "pending": "It may be noise, or there is another explanation. It fails nothing, and asvgate check --confirm settles it.",
  "earlier": "It came no later than the commit or date given to asvgate check --since.",
  "yardstick": "A peer library got slower although no commit moved its pin. The project is not to blame, so it fails nothing.",
  "accepted": "Slower on purpose, with the reason in asvgate.toml.",
  "fixed": "Slower for a while, and back where it was.",
  "refuted": "Measured again in pairs, and not there.",
  "superseded": "It lies before a break, so nothing tells whether it is still there.",
  "retired": "The branch has dropped this case or its environment, so it fails nothing.",
  "confirmed": "Its two commits were measured again in pairs, and the slowdown was there.",
  "drift": "Slower by steps that are each too small to count.",
  "in pairs": "The two commits were measured again in turns on one host, so that its drift cancels. This is the surest figure.",
  "stored values": "The one value recorded for each of the two commits, with the host's drift taken out. Pairs may read otherwise.",
  "levels": "The medians of the recorded values on the two sides of the change, with the host's drift taken out.",
  "remains": "The level before the step, and the best level since. Later slowdowns of the same case do not count.",
  "by now": "The level before the step, and where the case stands after all later changes.",
  "interval": "The range that holds the true value, with 99% confidence, going by its samples.",
  "anchor": "A commit that was already recorded and is measured again beside new ones. What it reads this time shows how much the host's own speed has drifted.",
  "break": "The benchmark's method changed, or a break was declared. Values on its two sides do not compare.",
  "peer": "Another library, timed for comparison with the project's own code.",
  "pin": "The version of a dependency that a commit names, and is measured with.",
  "budget": "An absolute limit for one case on one kind of machine.",
  "kept": "The newest value is within its budget.",
  "broken": "The newest value is past its budget. It fails asvgate check.",
  "unsure": "Past its budget, but within its interval of the limit, or on a slow or busy host.",
  "unmeasured": "The machine has results, but none for this budget's case.",
  "absent": "No machine of this kind has stored results, so the budget is not yet measured."
};

// Scales, axes and the shapes that every chart is made of. Units are CSS pixels.

const SPREAD_FOR_LOG = 25;
const MOST_TICKS = 5;
const ruler = document.createElement("canvas").getContext("2d");

function widthOf(words, weight = 400) {
  ruler.font = `${weight} 12px ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(words).width;
}

function shortened(words, room) {
  if (widthOf(words) <= room) return words;
  const letters = [...words].slice(0, room / 3);
  while (letters.length > 1 && widthOf(`${letters.join("")}…`) > room) letters.pop();
  return `${letters.join("")}…`;
}

/** Maps values to pixels. */
function scale(low, high, start, end, isLog = false) {
  const bend = isLog ? Math.log : (value) => value;
  const [origin, length] = [bend(low), bend(high) - bend(low)];
  return (value) => start + (length ? (bend(value) - origin) / length : 0.5) * (end - start);
}

/** A range that holds the values, and round ticks in it. Widely spread ones get a log scale. */
function fitAxis(values, unit, { fromZero = false, isLinear = false } = {}) {
  let [low, high] = extent(values);
  const isLog = !isLinear && low > 0 && high / low > SPREAD_FOR_LOG;
  if (isLog) [low, high] = [low / 1.5, high * 1.5];
  else {
    if (fromZero) [low, high] = [Math.min(low, 0), Math.max(high, 0)];
    const margin = (high - low) * 0.08 || Math.abs(high) / 10 || 1;
    [low, high] = [fromZero && !low ? low : low - margin, high + margin];
  }
  const ticks = isLog ? logTicks(low, high) : linearTicks(low, high, unit);
  return { low, high, isLog, ticks: ticks.map((tick) => [tick, tickLabel(tick, unit)]) };
}

function linearTicks(low, high, unit) {
  const size = unit === "bytes" ? (SCALES.get(unit).find(([size]) => high >= size)?.[0] ?? 1) : 1;
  const least = (high - low) / size / MOST_TICKS;
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = ([1, 2, 2.5, 5].find((each) => each * decade >= least) ?? 10) * decade * size;
  const first = Math.ceil(low / step);
  const ticks = Array.from({ length: MOST_TICKS + 1 }, (_, at) => (first + at) * step);
  return ticks.filter((tick) => tick <= high);
}

function logTicks(low, high) {
  const ticks = [];
  for (let power = Math.floor(Math.log10(low)); power <= Math.log10(high); power += 1) {
    for (const lead of high / low > 300 ? [1] : [1, 3]) ticks.push(lead * 10 ** power);
  }
  const inside = ticks.filter((tick) => low <= tick && tick <= high);
  return inside.filter((_, at) => at % Math.ceil(inside.length / MOST_TICKS) === 0);
}

function tickLabel(value, unit) {
  if (!value) return "0";
  if (unit === "x") return `${significant(value)}x`;
  if (SCALES.has(unit)) return quantity(value, unit, 4);
  const suffix = unit === "unit" ? "" : ` ${shortened(unit, 60)}`;
  if (Math.abs(value) < 1e4 || Math.abs(value) >= 1e15) return quantity(value, "unit", 4) + suffix;
  return value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 4 }) + suffix;
}

/** Lays a chart out around its value axis, and draws that. */
function frame(axis, width, height, { top = 8, bottom = 24 } = {}) {
  const left = 8 + Math.max(0, ...axis.ticks.map(([, words]) => widthOf(words)));
  const box = { left, right: width - 6, top, bottom: height - bottom, width };
  const y = scale(axis.low, axis.high, box.bottom, box.top, axis.isLog);
  const shapes = [
    axis.ticks.map(([tick, words]) => [
      stroke("rule", [
        [left, y(tick)],
        [box.right, y(tick)],
      ]),
      label("tick end", left - 6, y(tick) + 4, words),
    ]),
    stroke("axis", [
      [left, box.bottom],
      [box.right, box.bottom],
    ]),
  ];
  return { box, y, shapes };
}

/** Draws as many of the `[x, words]` as have room, giving way to those that come first. */
function spacedLabels(candidates, box, draw, gap = 10) {
  const taken = [];
  return candidates.map(([x, words, ...rest]) => {
    const half = widthOf(words) / 2;
    const middle = clamp(x, half, box.width - half);
    if (taken.some(([other, reach]) => Math.abs(middle - other) < half + reach + gap)) return null;
    taken.push([middle, half]);
    return draw(middle, words, x, ...rest);
  });
}

function bottomTicks(candidates, box, gap) {
  return spacedLabels(
    candidates,
    box,
    (middle, words, x) => [
      stroke("axis", [
        [x, box.bottom],
        [x, box.bottom + 4],
      ]),
      label("tick middle", middle, box.bottom + 17, words),
    ],
    gap,
  );
}

function pixel(number) {
  return Math.round(number * 10) / 10;
}

function stroke(kind, points) {
  const d = points.map(([x, y], at) => `${at ? "L" : "M"}${pixel(x)} ${pixel(y)}`).join("");
  return d && svg("path", { class: kind, d });
}

/** Strokes of no length, which round caps turn into dots. */
function dots(kind, points) {
  const d = points.map(([x, y]) => `M${pixel(x)} ${pixel(y)}h0`).join("");
  return d && svg("path", { class: `dots ${kind}`, d });
}

function shade(kind, left, right, { top, bottom }) {
  return stroke(kind, [
    [left, top],
    [right, top],
    [right, bottom],
    [left, bottom],
  ]);
}

function label(kind, x, y, words) {
  return svg("text", { class: kind, x: pixel(x), y: pixel(y) }, words);
}

/** Values do not compare across a break, so no line crosses one. */
function unbroken(points) {
  const runs = [];
  points.forEach((point, at) => {
    if (!at || point.stretch !== points[at - 1].stretch) runs.push([]);
    runs.at(-1).push(point);
  });
  return runs;
}

// What all charts share: they are drawn to their width, and read by pointer, touch or keys.

const STEPS = {
  ArrowLeft: -1,
  ArrowUp: -1,
  ArrowRight: 1,
  ArrowDown: 1,
  PageUp: -10,
  PageDown: 10,
};

class Chart {
  /**
   * `draw(width)` gives `{ height, shapes, stops }`. A stop is a place that can be read: its `x`
   * and `y`, an `href` and `describe()`. `rest()` is the readout while no stop is chosen.
   * `across` and `down` say how much each direction counts in finding the nearest stop.
   */
  constructor(figure, { draw, rest, across = 1, down = 1, reveal = () => {} }) {
    Object.assign(this, { draw, rest, across, down, reveal, chosen: null, isPinned: false });
    this.plot = figure.querySelector(".plot");
    this.readout = figure.querySelector(".readout");
    this.cursor = svg("circle", { r: 5.5 });
    build(
      this.plot,
      {
        tabindex: 0,
        role: "application",
        "aria-roledescription": "chart",
        "aria-label": `${figure.querySelector("h3").textContent}. The arrow keys read it.`,
        pointermove: (event) => this.isPinned || this.choose(this.nearest(event), false),
        pointerleave: () => this.isPinned || this.choose(null, false),
        click: (event) => {
          const at = this.nearest(event);
          this.choose(at, !(this.isPinned && at === this.chosen));
        },
        keydown: (event) => this.press(event),
        focus: () => (this.readout.ariaLive = "polite"),
        blur: () => (this.readout.ariaLive = null),
      },
      [],
    );
    this.redraw();
    new ResizeObserver(() => {
      if (this.plot.clientWidth !== this.width) requestAnimationFrame(() => this.redraw());
    }).observe(this.plot);
  }

  redraw() {
    this.width = this.plot.clientWidth;
    const { height, shapes, stops } = this.draw(this.width);
    this.stops = stops;
    // The same element stays, since a touch that is under way would end with it.
    this.canvas ??= this.plot.appendChild(svg("svg"));
    build(this.canvas, { width: this.width, height }, [shapes, this.cursor]);
    this.show();
  }

  place(event) {
    const { left, top } = this.plot.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  nearest(event) {
    const [x, y] = this.place(event);
    const distances = this.stops.map((stop) =>
      stop.isHidden
        ? Infinity
        : Math.abs(stop.x - x) * this.across + Math.abs(stop.y - y) * this.down,
    );
    const [least] = extent(distances);
    return least < Infinity ? distances.indexOf(least) : null;
  }

  press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const last = this.stops.length - 1;
    const step = STEPS[event.key];
    const start =
      step < 0
        ? this.stops.findLastIndex((stop) => !stop.isHidden)
        : this.stops.findIndex((stop) => !stop.isHidden);
    const at = step
      ? this.chosen === null
        ? start
        : this.chosen + step
      : { Home: 0, End: last }[event.key];
    if (at !== undefined) {
      this.choose(clamp(at, 0, last), true);
      this.reveal(this.chosen);
    } else if (event.key === "Escape") this.choose(null, false);
    else if (event.key === "Enter" && this.chosen !== null)
      location.href = this.stops[this.chosen].href;
    else return;
    event.preventDefault();
  }

  choose(at, isPinned) {
    if (at === this.chosen && isPinned === this.isPinned) return;
    Object.assign(this, { chosen: at, isPinned: isPinned && at !== null });
    this.show();
  }

  show() {
    const stop = this.stops[this.chosen];
    const kind = !stop || stop.isHidden ? "away" : this.isPinned ? "pinned" : "";
    build(
      this.cursor,
      { class: `cursor ${kind}`, cx: pixel(stop?.x ?? 0), cy: pixel(stop?.y ?? 0) },
      [],
    );
    const lines = stop ? stop.describe() : this.rest();
    fill(
      this.readout,
      lines.map((line) => html("p", {}, line)),
    );
  }
}

// The page that compares any two commits, or two machines. The address holds every choice.

const FIRST_ROWS = 300;
const MOST_SELECTORS = 12;

async function setUpComparison(page) {
  const section = await loadSection();
  const control = (name) => page.querySelector(`[name=${name}]`);
  let [latest, shown] = [null, null];

  function showRows() {
    if (!shown) return;
    const matches = matcher(query("filter"));
    const named = shown.rows.filter((row) => matches(wordsOf(row.series)));
    const rows = sortedRows(
      named.filter((row) => row.isApart || !query("apart")),
      query("sort"),
    );
    const name = shown.sides.map((side) => side.commit.label).join("-to-");
    fill(page.querySelector("#summary"), summarise(shown.sides, named, shown.rows.length));
    fill(page.querySelector("#pairing"), pairingCommand(shown.sides, rows, shown.rows.length));
    fill(
      page.querySelector("#downloads"),
      downloadButtons(name, () => comparisonRecords(shown.sides, rows)),
    );
    showTable(
      page.querySelector("#differences"),
      rows,
      FIRST_ROWS,
      (sort) => (remember({ sort }), showRows()),
    );
  }

  async function showSides() {
    const sides = sidesAsked(section);
    sides.forEach((side, at) => showSide(page, side, SIDE_NAMES[at]));
    const faults = sides.map((side) => side.fault).filter(Boolean);
    page.classList.toggle("faulty", faults.length > 0);
    [latest, shown, page.ariaBusy] = [sides, null, !faults.length];
    if (faults.length)
      return fill(
        page.querySelector("#summary"),
        html("p", { class: "verdict unsure" }, faults.join(" ")),
      );
    const rows = await differencesOf(sides);
    if (latest !== sides) return null;
    shown = { sides, rows };
    page.ariaBusy = false;
    return showRows();
  }

  const choose = (names) => {
    rememberSides(page, section, names);
    showSides().catch((error) => complain(page, error));
  };
  page.querySelector(".sides").addEventListener("change", () => choose(SIDE_NAMES));
  page.querySelector("#swap").addEventListener("click", () => choose(SIDE_NAMES.toReversed()));
  control("filter").value = query("filter");
  control("apart").checked = Boolean(query("apart"));
  page.querySelector(".toolbar").addEventListener("input", () => {
    remember({ filter: control("filter").value, apart: control("apart").checked && "1" });
    showRows();
  });
  await showSides();
}

function summarise(sides, rows, total) {
  const compared = rows.filter((row) => !row.obstacle);
  const apart = compared.filter((row) => row.isApart);
  const findings = rows
    .flatMap((row) => row.findings)
    .filter((finding) => finding.state !== "refuted");
  const typical = typicalRatio(compared);
  const bare = compared.filter((row) => !row.hasIntervals).length;
  const isAlike = areAlike(sides);
  const tile = (figure, words, kind = "") =>
    html("div", { class: `card ${kind}` }, html("b", {}, String(figure)), note(words));
  return [
    html(
      "div",
      { class: "tiles" },
      tile(
        change(typical) || "none",
        `geometric mean of ${count(compared.length, "case")}; above zero is worse`,
      ),
      tile(
        apart.filter((row) => row.lean > 0).length,
        ["read worse, with ", term("interval", "intervals"), " apart"],
        "up",
      ),
      tile(apart.filter((row) => row.lean < 0).length, "read better, with intervals apart", "down"),
      isAlike &&
        tile(findings.length, [
          term("finding", findings.length === 1 ? "finding" : "findings"),
          " between the two",
        ]),
    ),
    html(
      "p",
      { class: "note" },
      separated(
        [
          rows.length < total && `The filter leaves ${rows.length} of ${count(total, "case")}.`,
          isAlike
            ? [
                "These are differences between ",
                term("stored values"),
                ", with the host's drift taken out by the ",
                term("anchor", "anchors"),
                ". Only a finding is a verdict.",
              ]
            : "These are the values as each side stored them. They are differences, not verdicts.",
          bare && `No interval is stored for ${count(bare, "case")}.`,
          rows.length > compared.length &&
            `${count(rows.length - compared.length, "case")} cannot be compared.`,
        ],
        " ",
      ),
    ),
  ];
}

/** The older commit goes first, since `compare` starts from the merge base. */
function pairingCommand(sides, rows, total) {
  const [{ machine, env }] = sides;
  const { options } = machine.section;
  const commits = sides
    .map((side) => side.commit)
    .sort((first, second) => first.number - second.number);
  if (options === null || commits[0] === commits[1] || !areAlike(sides)) return null;
  const selectors = [...new Set(rows.map((row) => row.series.selector))];
  const isFew = rows.length < total && selectors.length > 0 && selectors.length <= MOST_SELECTORS;
  const words = [
    "asvgate compare",
    ...commits.map((commit) => commit.word),
    ...(isFew ? selectors : []),
    machine.envOptions[machine.envs.indexOf(env)],
    options,
  ];
  const purpose = `Measure ${isFew ? count(selectors.length, "case") : "every case"} in pairs`;
  const command = html(
    "div",
    { class: "command" },
    note(purpose),
    html("code", {}, words.filter(Boolean).join(" ")),
  );
  addCopyButton(command);
  return command;
}

// Reads what data.py and tiles.py wrote.

const loading = new Map();

window.asvgate = (content) => (document.currentScript.content = content);

/** A file is fetched and revived once. */
function load(path, revive = (content) => content) {
  if (!loading.has(path)) {
    const fetched = new Promise((resolve, reject) => {
      const script = html("script", {
        src: ROOT + path,
        load: () => resolve(script.content),
        error: () => reject(new Error(`${path} could not be loaded.`)),
      });
      document.head.append(script);
    });
    loading.set(path, fetched.then(revive));
  }
  return loading.get(path);
}

function loadSection(folder = FOLDER) {
  return load(`${folder}data/section.js`, (section) => {
    section.top = ROOT + folder;
    section.commits = section.commits.map(
      ([key, label, word, tags, date, subject, author], number) => {
        const href = `${section.top}commits/${key}.html`;
        return { number, key, label, word, tags, date, subject, author, href };
      },
    );
    section.byKey = new Map(section.commits.map((commit) => [commit.key, commit]));
    for (const machine of section.machines) {
      machine.section = section;
      machine.hasSeveralEnvs = machine.envs.length > 1;
      machine.folder = `${folder}data/${machine.key}/`;
      machine.commits = machine.commits.map((number) => section.commits[number]);
    }
    return section;
  });
}

/** The commits that a name may mean: by tag, or by the start of the hash. */
function commitsNamed(section, name) {
  const tagged = section.commits.filter((commit) => commit.tags.includes(name));
  if (tagged.length || name.length < 4) return tagged;
  return section.commits.filter((commit) => commit.key.startsWith(name.toLowerCase()));
}

/** A commit that the machine did not measure counts as the next one that it did. */
function columnOf(machine, commit) {
  const column = machine.commits.findIndex((each) => each.number >= commit.number);
  return column < 0 ? machine.commits.length - 1 : column;
}

/** A machine's series, by key. */
function loadCases(machine) {
  return load(
    `${machine.folder}cases.js`,
    (cases) =>
      new Map(
        Object.entries(cases).map(([key, series]) => {
          const href = machine.section.top + series.page;
          return [key, { ...series, key, machine, href }];
        }),
      ),
  );
}

async function machineOf({ dataset }) {
  const section = await loadSection(dataset.section);
  return section.machines.find((machine) => machine.key === dataset.machine);
}

async function seriesOf(element) {
  return (await loadCases(await machineOf(element))).get(element.dataset.case);
}

/** A series' points and marks, in the columns from `first` to `last`. */
async function loadValues(series, first = 0, last = Infinity) {
  const {
    commits,
    folder,
    section: { tileWidth },
  } = series.machine;
  const [start, end] = [first, last].map((column) =>
    Math.floor(clamp(column, 0, commits.length - 1) / tileWidth),
  );
  const tiles = await Promise.all(
    Array.from({ length: end - start + 1 }, (_, at) =>
      load(`${folder}${start + at}-${series.row}.js`),
    ),
  );
  const [points, marks] = [[], []];
  const isWanted = (column) => first <= column && column <= last && column < commits.length;
  tiles.forEach((tile, offset) => {
    const piece = tile[series.key];
    piece?.value.forEach((value, at) => {
      const column = piece.column?.[at] ?? (start + offset) * tileWidth + at;
      if (!isWanted(column)) return;
      const [low, high, host] = [piece.low?.[at], piece.high?.[at], piece.host?.[at] ?? 1];
      const [commit, stretch] = [commits[column], piece.stretch?.[at] ?? 0];
      const unit = series.units[stretch] ?? series.unit;
      points.push({
        column,
        commit,
        value,
        unit,
        low,
        high,
        host,
        stretch,
        corrected: value / host,
      });
    });
    for (const [column, kind, text] of piece?.marks ?? []) {
      if (isWanted(column)) marks.push({ column, kind, text });
    }
  });
  return { points, marks };
}

function comparisonHref(machine, base, head) {
  const choices = new URLSearchParams({ base: base.key, head: head.key, machine: machine.key });
  return `${machine.section.top}compare.html?${choices}`;
}

// The differences between two sides, each a machine at a commit. It is arithmetic: no threshold
// reaches it, and the only verdicts are the judge's findings, which it passes on.

/** Whether they differ only in their commits, so that each case's two values lie on one series. */
function areAlike([base, head]) {
  return base.machine === head.machine && base.env === head.env;
}

/** A row for every case that has a value on either side. */
async function differencesOf([base, head]) {
  const isAlike = areAlike([base, head]);
  // The anchors of two series know nothing of each other.
  const [before, after] = await Promise.all([base, head].map((side) => valuesAt(side, isAlike)));
  const partners = isAlike ? new Map() : onlyNamesakes(before, after);
  const rows = [...after].map(([key, point]) => {
    const partner = before.has(key) ? key : partners.get(point.series.name);
    const row = difference(before.get(partner), point, isAlike);
    before.delete(partner);
    return row;
  });
  rows.push(...[...before.values()].map((point) => difference(point, undefined, isAlike)));
  const [older, newer] = extent([base.commit.number, head.commit.number]);
  for (const row of isAlike ? rows : []) {
    row.findings = row.series.findings.filter(({ good, bad }) => older < bad && good < newer);
  }
  return rows;
}

async function valuesAt({ machine, commit, env }, withoutDrift) {
  const column = columnOf(machine, commit);
  const cases = [...(await loadCases(machine)).values()].filter((each) => !env || each.env === env);
  const found = await Promise.all(
    cases.map(async (series) => {
      const [point] = (await loadValues(series, column, column)).points;
      if (!point) return [];
      const host = withoutDrift ? point.host : 1;
      const [value, low, high] = [point.value, point.low, point.high].map(
        (each) => each && each / host,
      );
      return [[series.key, { ...point, series, value, low, high, host }]];
    }),
  );
  return new Map(found.flat());
}

/** A case that each side has in just one environment is the same case, whatever those are. */
function onlyNamesakes(before, after) {
  const [olds, news] = [before, after].map((side) =>
    Map.groupBy(side.values(), (point) => point.series.name),
  );
  const single = [...olds].filter(
    ([name, own]) => own.length === 1 && news.get(name)?.length === 1,
  );
  return new Map(single.map(([name, [point]]) => [name, point.series.key]));
}

function difference(before, after, isAlike) {
  const row = { series: (after ?? before).series, before, after, findings: [], lean: 0, size: -1 };
  if (!before || !after) return { ...row, obstacle: before ? "only before" : "only after" };
  if (isAlike && before.stretch !== after.stretch) return { ...row, obstacle: "across a break" };
  if (before.unit !== after.unit) return { ...row, obstacle: "in another unit" };
  if (before.value || !after.value) row.ratio = before.value ? after.value / before.value : 1;
  row.size = row.ratio > 0 ? Math.abs(Math.log(row.ratio)) : Number.MAX_VALUE;
  // Above zero where it reads worse.
  row.lean = Math.sign(after.value - before.value) * (row.series.higherIsBetter ? -1 : 1);
  row.hasIntervals = [before.low, before.high, after.low, after.high].every((end) => end != null);
  row.isApart = row.hasIntervals && (after.low > before.high || after.high < before.low);
  if (row.hasIntervals && before.low > 0) {
    [row.low, row.high] = [after.low / before.high, after.high / before.low];
  }
  return row;
}

/** The geometric mean of the ratios, turned so that above one is worse for every case. */
function typicalRatio(rows) {
  const known = rows.filter((row) => row.ratio > 0 && row.before.value > 0);
  const total = known.reduce((sum, row) => sum + row.lean * row.size, 0);
  return known.length ? Math.exp(total / known.length) : null;
}

// Elements and addresses. Text only ever enters a page as a text node.

const { root: ROOT, section: FOLDER } = document.documentElement.dataset;
const AT_ONCE = 300;

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  return fill(element, children);
}

/** Replaces an element's children. Lists are flattened, and what is empty or false left out. */
function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

function html(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function note(...children) {
  return html("span", { class: "note" }, children);
}

function separated(parts, separator = " · ") {
  return parts.filter(Boolean).flatMap((part, at) => (at ? [separator, part] : [part]));
}

function commitLink(commit) {
  return html("a", { class: "commit", href: commit.href }, commit.label);
}

function caseLink(series) {
  const link = html("a", { href: series.href }, series.title);
  return series.machine.hasSeveralEnvs ? [link, " ", note(series.env)] : link;
}

function term(name, words = name, classes = "") {
  const href = `${ROOT}${FOLDER}terms.html#${name.replaceAll(" ", "-")}`;
  return html("a", { class: `term ${classes}`, href }, words);
}

function query(name) {
  return new URLSearchParams(location.search).get(name) ?? "";
}

/** Keeps choices in the address. They add no step to the history, so Back leaves the page. */
function remember(choices) {
  const address = new URL(location.href);
  for (const [name, value] of Object.entries(choices)) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  }
  if (address.href !== location.href) history.replaceState(null, "", address);
}

/** Sets elements up: on a very long page, the later ones as they come near the screen. */
function setUpEach(selector, setUp, atOnce = AT_ONCE) {
  const start = (element) => setUp(element).catch((error) => complain(element, error));
  const observer = new IntersectionObserver(
    (entries) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        observer.unobserve(target);
        start(target);
      }
    },
    { rootMargin: "800px" },
  );
  document.querySelectorAll(selector).forEach((element, at) => {
    if (at < atOnce) start(element);
    else observer.observe(element);
  });
}

function complain(element, error) {
  element.append(html("span", { class: "notice", role: "alert" }, error.message));
  console.error(error);
}

// CSV and JSON of what a page shows, made in the browser.

// A spreadsheet takes a cell that starts so for a formula, quoted or not.
const FORMULA = /^\s*[=+\-@＝＋－＠]|^[\t\r\n]/;

const FORMATS = {
  CSV: ["text/csv", toCsv],
  JSON: [
    "application/json",
    (records) => `${JSON.stringify(records, (_, each) => each ?? null, 1)}\n`,
  ],
};

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${FORMULA.test(value) ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

/** With a byte order mark, by which Excel knows UTF-8. */
function toCsv(records) {
  const rows = [Object.keys(records[0] ?? {}), ...records.map(Object.values)];
  return `\ufeff${rows.map((row) => `${row.map(csvCell).join(",")}\r\n`).join("")}`;
}

function downloadButtons(name, recordsOf) {
  const stem = name
    .replace(/[^\p{L}\p{N}._]+/gu, "-")
    .replace(/^[-.]+|-+$/g, "")
    .slice(0, 100);
  return Object.entries(FORMATS).map(([format, [type, encode]]) =>
    html(
      "button",
      {
        "aria-label": `Download as ${format}`,
        click() {
          const href = URL.createObjectURL(new Blob([encode(recordsOf())], { type }));
          html("a", { href, download: `${stem}.${format.toLowerCase()}` }).click();
          setTimeout(() => URL.revokeObjectURL(href), 60_000);
        },
      },
      format,
    ),
  );
}

function seriesRecords(series, points) {
  return points.map(({ commit, unit, value, low, high, host, stretch }) => ({
    case: series.name,
    machine: series.machine.name,
    env: series.env,
    commit: commit.key,
    tags: commit.tags.join(" "),
    date: new Date(commit.date).toISOString(),
    subject: commit.subject,
    unit,
    value,
    low,
    high,
    host,
    stretch,
  }));
}

function comparisonRecords(sides, rows) {
  const columns = (name, side, point) => ({
    [`${name}_commit`]: side.commit.key,
    [`${name}_tags`]: side.commit.tags.join(" "),
    [`${name}_machine`]: side.machine.name,
    [`${name}_env`]: point?.series.env,
    [name]: point?.value,
    [`${name}_unit`]: point?.unit,
    [`${name}_low`]: point?.low,
    [`${name}_high`]: point?.high,
    [`${name}_host`]: point?.host,
  });
  return rows.map((row) => ({
    case: row.series.name,
    higher_is_better: row.series.higherIsBetter,
    ...columns("before", sides[0], row.before),
    ...columns("after", sides[1], row.after),
    ratio: row.ratio,
    ratio_low: row.low,
    ratio_high: row.high,
    note: row.obstacle,
  }));
}

// The judge's findings, where a chart or a comparison meets one.

function findingLine({ machine: { section } }, finding) {
  const [good, bad] = [section.commits[finding.good], section.commits[finding.bad]];
  return html(
    "p",
    { class: "note" },
    term(finding.state, finding.state, `pill ${finding.tone}`),
    finding.remains != null && [" ", change(finding.remains), " ", term("remains"), " of"],
    [" ", change(finding.ratio) || "worse", " (", term(finding.source), ")"],
    [" from ", commitLink(good), " to ", commitLink(bad)],
    finding.why && `. ${finding.why}`,
  );
}

// One case over its machine's commits: values, intervals, findings, marks and tags.

const HISTORY_HEIGHT = 220;
const LETTERS = { break: "B", conditions: "C", host: "H" };
const MOST_MARKS = 30;

async function setUpHistory(figure) {
  const series = await seriesOf(figure);
  const { points: stored, marks } = await loadValues(series);
  // One axis has one unit.
  const points = stored.filter((point) => point.unit === series.unit);
  const zoom = zoomOf(series.machine);
  const describe = (at) => describePoint(series, points[at], points[at - 1], marks);
  const chart = new Chart(figure, {
    // Height only picks among the points that share a column of pixels.
    down: 0.02,
    draw(width) {
      const { shapes, x, y, box } = drawHistory(series, points, marks, zoom, width);
      figure.box = box;
      const stops = points.map((point, at) => ({
        x: x(point.column),
        y: y(point.value),
        isHidden: !zoom.holds(point.column),
        href: point.commit.href,
        describe: () => describe(at),
      }));
      return { height: HISTORY_HEIGHT, shapes, stops };
    },
    rest: () =>
      describe(
        Math.max(
          0,
          points.findLastIndex((point) => point.column <= zoom.last),
        ),
      ),
    reveal: (at) => zoom.panTo(points[at].column),
  });
  const controls = zoomControls(
    zoom,
    chart,
    () => figure.box,
    () => points[chart.chosen]?.column,
  );
  const saving = downloadButtons(series.name, () => seriesRecords(series, stored));
  figure.querySelector(".heading").append(html("div", { class: "tools" }, controls, saving));
  figure
    .querySelector(".remarks")
    .prepend(...series.findings.map((each) => findingLine(series, each)));
  if (points.length < stored.length) {
    const words = `Not drawn: ${count(stored.length - points.length, "value")} in another unit.`;
    figure.querySelector(".remarks").append(html("p", { class: "note" }, words));
  }
  listMarks(series.machine, marks);
}

function drawHistory(series, all, marks, zoom, width) {
  const points = all.filter((point) => zoom.holds(point.column));
  const axis = historyAxis(series, points.length ? points : all);
  const { box, y, shapes } = frame(axis, width, HISTORY_HEIGHT, { top: 18 });
  const x = scale(zoom.first, zoom.last, box.left + 8, box.right - 8);
  const place = (point, value = point.value) => [
    x(point.column),
    y(clamp(value, axis.low, axis.high)),
  ];
  const hasDrift = points.some((point) => Math.abs(y(point.corrected) - y(point.value)) > 4);
  shapes.push(
    commitTicks(series.machine, zoom, x, box),
    findingShades(series, zoom, x, box),
    drawMarks(series.machine, marks, zoom, x, box),
    unbroken(points).map((run) => [
      stroke("band", [
        ...run.map((point) => place(point, point.low ?? point.value)),
        ...run.map((point) => place(point, point.high ?? point.value)).reverse(),
      ]),
      hasDrift &&
        stroke(
          "corrected",
          run.map((point) => place(point, point.corrected)),
        ),
      stroke(
        points.length > width ? "line dense s0" : "line s0",
        run.map((point) => place(point)),
      ),
      (x(1) - x(0) > 7 || run.length < 2) &&
        dots(
          "s0",
          run.map((point) => place(point)),
        ),
    ]),
    series.limits
      .filter((limit) => axis.low < limit && limit < axis.high)
      .map((limit) => [
        stroke("budget", [
          [box.left, y(limit)],
          [box.right, y(limit)],
        ]),
        label("budget", box.left + 4, y(limit) + (y(limit) < box.top + 16 ? 13 : -4), "budget"),
      ]),
  );
  return { shapes, x, y, box };
}

function historyAxis(series, points) {
  const middle = median(points.map((point) => point.value));
  const reach = Math.min(series.reach, 0.9) * Math.abs(middle);
  const near = series.limits.filter((limit) => middle / 2 < limit && limit < middle * 2);
  const values = points.flatMap((point) => [point.value, point.corrected]);
  return fitAxis([...values, ...near, middle - reach, middle + reach], series.unit);
}

/** Days, where a long history's are all different; otherwise the commits' own labels. */
function commitTicks({ commits, section }, { first, last }, x, box) {
  const widest = Math.max(...[first, last].map((column) => widthOf(commits[column].label)));
  const room = section.noun === "release" ? widest + 10 : 110;
  const step = Math.max(1, Math.ceil(room / (x(1) - x(0) || room)));
  const columns = [];
  for (let column = last; column >= first; column -= step) columns.push(column);
  const days = columns.map((column) => day(commits[column]));
  const byDay =
    section.noun === "commit" && last - first > 48 && new Set(days).size === days.length;
  const words = (column, at) => (byDay ? days[at] : shortened(commits[column].label, 100));
  return bottomTicks(
    columns.map((column, at) => [x(column), words(column, at)]),
    box,
    6,
  );
}

function findingShades({ findings, machine }, zoom, x, box) {
  return findings.map((finding) => {
    const [good, bad] = [finding.good, finding.bad].map((number) =>
      columnOf(machine, machine.section.commits[number]),
    );
    const [start, end] = [Math.max(Math.min(good, bad - 1), zoom.first), Math.min(bad, zoom.last)];
    return (
      start < end && shade(`span ${finding.shade}`, Math.min(x(start), x(end) - 3), x(end), box)
    );
  });
}

/** The newest labels are the ones that get room. */
function drawMarks({ commits, section }, all, zoom, x, box) {
  const marks = all.filter((mark) => zoom.holds(mark.column));
  const upright = (kind, at) =>
    stroke(kind, [
      [at, box.top],
      [at, box.bottom],
    ]);
  const labels = marks
    .filter((mark) => LETTERS[mark.kind])
    .map((mark) => [x(mark.column), LETTERS[mark.kind], `mark ${mark.kind}`])
    .reverse();
  for (let column = zoom.last; column >= zoom.first && section.noun === "commit"; column -= 1) {
    const [tag] = commits[column].tags;
    if (tag) labels.push([x(column), shortened(tag, 80), "tag"]);
  }
  const onAxis = (kind) =>
    marks.filter((mark) => mark.kind === kind).map((mark) => [x(mark.column), box.bottom]);
  return [
    spacedLabels(
      labels,
      box,
      (middle, words, at, kind) => [
        upright(kind, at),
        label("tick middle", middle, box.top - 5, words),
      ],
      4,
    ),
    marks
      .filter((mark) => mark.kind === "break")
      .map((mark) => upright("mark break", x(mark.column))),
    ["skipped", "failed"].map((kind) => dots(kind, onAxis(kind))),
  ];
}

function describePoint(series, point, previous, marks) {
  const interval = range(point.low, point.high, series.unit);
  const remarks = marks.filter((mark) => mark.column === point.column).map((mark) => mark.text);
  return [
    [html("b", {}, reading(point.value, series)), " ", note(interval)],
    note(commitLink(point.commit), ` ${day(point.commit)} `, point.commit.subject),
    note(separated([describeStep(series, point, previous), ...remarks])),
  ];
}

function describeStep(series, point, previous) {
  if (!previous) return "The first value";
  if (previous.stretch !== point.stretch) return ["Not comparable across the ", term("break")];
  const [stored, corrected] = ["value", "corrected"].map((key) =>
    previous[key] ? change(point[key] / previous[key]) : quantity(point[key], series.unit),
  );
  const href = comparisonHref(series.machine, previous.commit, point.commit);
  return [
    html("b", {}, stored),
    " from ",
    commitLink(previous.commit),
    corrected !== stored && `, ${corrected} without the host's drift`,
    " · ",
    html("a", { href }, "compare"),
  ];
}

const listedMarks = new Map();

/** One list for the page. One case speaks for a change of host. */
function listMarks(machine, marks) {
  for (const mark of marks.filter((each) => LETTERS[each.kind])) {
    const key = `${mark.column} ${mark.kind} ${mark.kind === "host" ? "" : mark.text}`;
    if (!listedMarks.has(key)) listedMarks.set(key, mark);
  }
  const newest = [...listedMarks.values()].sort((first, second) => second.column - first.column);
  const older = newest.length - MOST_MARKS;
  document.querySelector("#marks").hidden = !newest.length;
  fill(
    document.querySelector("#marks ul"),
    newest
      .slice(0, MOST_MARKS)
      .map(({ column, kind, text }) =>
        html(
          "li",
          {},
          commitLink(machine.commits[column]),
          " ",
          html("span", { class: "pill quiet" }, kind),
          " ",
          text,
        ),
      ),
    older > 0 &&
      html("li", {}, `${count(older, "older mark")}: a chart's readout has each at its commit.`),
  );
}

// Figures as people read them. `quantity` and `change` spell them as model/numbers.py does.

const SCALES = new Map([
  [
    "seconds",
    [
      [1, "s"],
      [1e-3, "ms"],
      [1e-6, "µs"],
      [1e-9, "ns"],
    ],
  ],
  [
    "bytes",
    [
      [2 ** 30, "GiB"],
      [2 ** 20, "MiB"],
      [2 ** 10, "KiB"],
      [1, "B"],
    ],
  ],
]);
const GROUPED = new Intl.NumberFormat("en", { maximumFractionDigits: 0, roundingMode: "halfEven" });

function significant(number, digits = 3) {
  const rounded = Number(number.toPrecision(digits));
  const isPlain = !rounded || (Math.abs(rounded) >= 1e-4 && Math.abs(rounded) < 1e12);
  return isPlain ? String(rounded) : rounded.toExponential().replace(/(e[+-])(\d)$/, "$10$2");
}

function quantity(value, unit, digits = 3) {
  const scales = SCALES.get(unit) ?? [[1, unit === "unit" ? "" : unit]];
  const [size, suffix] = scales.find(([size]) => Math.abs(value) >= 0.9995 * size) ?? scales.at(-1);
  const scaled = value / size;
  const isLong = Math.abs(scaled) >= 999.5 && Math.abs(scaled) < 1e12;
  return `${isLong ? GROUPED.format(scaled) : significant(scaled, digits)} ${suffix}`.trim();
}

function change(ratio) {
  if (ratio == null) return "";
  if (ratio >= 3 || (ratio > 0 && ratio <= 1 / 3)) return `${significant(ratio)}x`;
  return `${ratio < 1 ? "" : "+"}${((ratio - 1) * 100).toFixed(1)}%`;
}

/** With the rate, where the case moves bytes. */
function reading(value, series) {
  const rate = series.bytes && value && quantity(series.bytes / value / 1e9, "GB/s");
  return separated([quantity(value, series.unit), rate]).join("");
}

function range(low, high, unit) {
  if (low == null || high == null || low >= high) return "";
  const [start, end] = [quantity(low, unit), quantity(high, unit)];
  const [number, ...suffix] = start.split(" ");
  return `${end.endsWith(` ${suffix.join(" ")}`) ? number : start} to ${end}`;
}

function count(number, noun) {
  return `${GROUPED.format(number)} ${noun}${number === 1 ? "" : "s"}`;
}

function day(commit) {
  return new Date(commit.date).toISOString().slice(0, 10);
}

function clamp(value, low, high) {
  return Math.max(low, Math.min(value, high));
}

function extent(values) {
  const widen = ([low, high], value) => [Math.min(low, value), Math.max(high, value)];
  return values.reduce(widen, [Infinity, -Infinity]);
}

function median(values) {
  return Float64Array.from(values).sort()[values.length >> 1];
}

// Cases side by side: bars with speed-ups, curves over a parameter, and a package's largest changes.

const ROW = 22;
const CURVES_HEIGHT = 210;
const COLOURS = 8;

async function setUpPanel(figure) {
  const machine = await machineOf(figure);
  const [panels, cases] = await Promise.all([
    load(`${machine.folder}panels.js`),
    loadCases(machine),
  ]);
  if (figure.matches(".movers")) return setUpMovers(figure, machine, panels.movers, cases);
  const panel = panels[figure.dataset.panel];
  const { points, unit } = panel;
  const values = points.flatMap((point) => [point.value, point.limit ?? point.value]);
  const hasLimits = points.some((point) => point.limit != null);
  // A rate is read for where it levels off, unless a small size's budget has to be seen.
  const axis = fitAxis(values, unit, {
    fromZero: true,
    isLinear: panel.higherIsBetter && !hasLimits,
  });
  const baseline = points.find((point) => point.isBaseline);
  const rival = baseline && (panel.isGrouped ? baseline.name : baseline.label);
  const stopOf = (point) => ({
    href: cases.get(point.case).href,
    describe: () => [
      html("a", { href: cases.get(point.case).href }, separated([point.name, point.label])),
      [
        html("b", {}, quantity(point.value, unit)),
        " ",
        note(
          separated([
            range(point.low, point.high, unit),
            point.speedUp && `${factor(point.speedUp)} as fast as ${rival}`,
            point.limit != null && `budget ${quantity(point.limit, unit)}`,
          ]),
        ),
      ],
    ],
  });
  const isBars = panel.kind === "bars";
  const rest = () => [
    note(
      separated([
        ["At ", commitLink(machine.section.commits[panel.commit])],
        isBars && rival && `speed-up over ${rival}`,
        axis.isLog && "log scale",
      ]),
    ),
  ];
  if (isBars)
    return new Chart(figure, {
      across: 0,
      rest,
      draw: (width) => drawBars(panel, axis, stopOf, width),
    });
  const curves = curvesOf(panel, stopOf);
  const ticks = [...new Map(points.map((point) => [point.x, point.tick]))].sort(
    ([a], [b]) => a - b,
  );
  addLegend(figure, [...curves, hasLimits && { kind: "limit", legend: "budget" }]);
  return new Chart(figure, {
    rest,
    draw: (width) => drawCurves(curves, axis, ticks, panel.xName, width),
  });
}

function factor(times) {
  if (times >= 99.5) return `${GROUPED.format(times)}x`;
  return `${times >= 0.995 ? Math.max(times, 1).toPrecision(3) : times.toPrecision(2)}x`;
}

/** Best first within each group. A row without a point is a group's heading. */
function rowsOf({ points, isGrouped, higherIsBetter }) {
  if (!isGrouped) return points.map((point) => ({ name: point.label, point }));
  const headings = [...new Set(points.map((point) => point.label))];
  const better = (first, second) => (first.value - second.value) * (higherIsBetter ? -1 : 1);
  return headings.flatMap((heading) => [
    ...(headings.length > 1 ? [{ name: heading }] : []),
    ...points
      .filter((point) => point.label === heading)
      .sort(better)
      .map((point) => ({ name: point.name, point })),
  ]);
}

function drawBars(panel, axis, stopOf, width) {
  const rows = rowsOf(panel);
  const figureOf = (point) => quantity(point.value, panel.unit);
  const ratioOf = (point) =>
    point.speedUp ? factor(point.speedUp) : point.isBaseline ? "base" : "";
  const widest = (texts, weight) => Math.max(...texts.map((words) => widthOf(words, weight)));
  const names = Math.min(
    widest(rows.filter((row) => row.point).map((row) => row.name)),
    width * 0.48,
  );
  const ratios = widest(panel.points.map(ratioOf));
  const figuresEnd = width - (ratios && ratios + 8);
  const [left, right] = [names + 8, figuresEnd - widest(panel.points.map(figureOf), 600) - 6];
  const x = scale(axis.low, axis.high, left, Math.max(right, left + 1), axis.isLog);
  const stops = [];
  const shapes = rows.map(({ name, point }, at) => {
    const y = ROW * (at + 0.5);
    if (!point) return label("group", 0, y + 6, shortened(name, width * 0.85));
    const kind = point.isBaseline ? "base" : "s0";
    stops.push({ x: x(point.value), y, ...stopOf(point) });
    return [
      label("name", 0, y + 4, shortened(name, names)),
      // On a log scale a bar's length would mean nothing.
      axis.isLog
        ? [
            stroke("rule", [
              [left, y],
              [right, y],
            ]),
            dots(`large ${kind}`, [[x(point.value), y]]),
          ]
        : stroke(`bar ${kind}`, [
            [x(0), y],
            [x(point.value), y],
          ]),
      point.limit != null &&
        stroke("limit", [
          [x(point.limit), y - 9],
          [x(point.limit), y + 9],
        ]),
      label("value end", figuresEnd, y + 4, figureOf(point)),
      ratioOf(point) && label("tick end", width, y + 4, ratioOf(point)),
    ];
  });
  return { height: ROW * rows.length, shapes, stops };
}

function curvesOf({ points, unit, higherIsBetter }, stopOf) {
  return [...new Set(points.map((point) => point.name))].map((name, at) => {
    const own = points
      .filter((point) => point.name === name)
      .sort((first, second) => first.x - second.x);
    const peak =
      higherIsBetter && `up to ${quantity(extent(own.map((point) => point.value))[1], unit)}`;
    return {
      kind: own.every((point) => point.isBaseline) ? "base" : `s${at % COLOURS}`,
      legend: separated([name, peak], ", ").join(""),
      points: own.map((point) => ({ ...point, ...stopOf(point) })),
    };
  });
}

/** `ticks` are the `[x, words]` of all the points, in order. */
function drawCurves(curves, axis, ticks, xName, width) {
  const { box, y, shapes } = frame(axis, width, CURVES_HEIGHT, { bottom: xName ? 38 : 24 });
  const [first, last] = [ticks[0][0], ticks.at(-1)[0]];
  const x = scale(first, last, box.left + 10, box.right - 10, first > 0 && last / first >= 16);
  const place = (point) => [x(point.x), y(point.value)];
  const limitOf = (point) => [-9, 9].map((side) => [x(point.x) + side, y(point.limit)]);
  shapes.push(
    bottomTicks(
      [ticks.at(-1), ...ticks.slice(0, -1)].map(([at, words]) => [x(at), shortened(words, 90)]),
      box,
    ),
    xName &&
      label(
        "tick middle",
        (box.left + box.right) / 2,
        box.bottom + 34,
        shortened(xName, width / 2),
      ),
    curves.map(({ kind, points }) => [
      stroke(`line ${kind}`, points.map(place)),
      dots(kind, points.map(place)),
      points.map((point) => point.limit != null && stroke("limit", limitOf(point))),
    ]),
  );
  const stops = curves
    .flatMap((curve) => curve.points)
    .map((point) => ({ ...point, x: x(point.x), y: y(point.value) }));
  return { height: CURVES_HEIGHT, shapes, stops };
}

function addLegend(figure, entries) {
  const items = entries
    .filter((entry) => entry?.legend)
    .map(({ kind, legend }) => html("li", { class: kind }, legend));
  if (items.length) figure.querySelector(".plot").after(html("ul", { class: "legend" }, items));
}

async function setUpMovers(figure, machine, movers, cases) {
  const curves = await Promise.all(
    movers.map(async ([key, legend], at) => {
      const series = cases.get(key);
      const { points: stored } = await loadValues(series);
      const points = stored.map(({ column, commit, corrected }) => {
        const value = corrected / stored[0].corrected;
        const describe = () => [
          html("a", { href: series.href }, legend),
          [
            html("b", {}, quantity(corrected, series.unit)),
            " ",
            note("at ", commitLink(commit), `, ${factor(value)} the first`),
          ],
        ];
        return { x: column, value, href: commit.href, describe };
      });
      return { kind: `s${at}`, legend, points };
    }),
  );
  const axis = fitAxis(
    curves.flatMap((curve) => curve.points.map((point) => point.value)),
    "x",
    { fromZero: true },
  );
  const ticks = machine.commits.map((commit, column) => [column, commit.label]);
  addLegend(figure, curves);
  const rest = () => [note(axis.isLog && "Log scale")];
  return new Chart(figure, { rest, draw: (width) => drawCurves(curves, axis, ticks, "", width) });
}

// Search over cases, titles and commits, and the filter of a list of cases.

const MOST_RESULTS = 50;

/** Every word must be there, in any order. Commas, quotes and brackets only part words. */
function wordsIn(text) {
  return text
    .toLowerCase()
    .split(/[\s,'"()·]+/)
    .filter(Boolean);
}

function matcher(text) {
  const words = wordsIn(text);
  return (known) => words.every((word) => known.toLowerCase().includes(word));
}

function wordsOf(series) {
  return series.machine.hasSeveralEnvs ? `${series.words} ${series.env}` : series.words;
}

async function setUpFilter(toolbar) {
  const status = html("span", { class: "note", role: "status" });
  const name = "Filter cases";
  const input = html("input", {
    type: "search",
    placeholder: name,
    "aria-label": name,
    value: query("filter"),
  });
  const apply = () => {
    const matches = matcher(input.value);
    for (const group of document.querySelectorAll(".cases section")) {
      const rows = [...group.querySelectorAll("[data-words]")];
      for (const row of rows) row.hidden = !matches(row.dataset.words);
      group.hidden = rows.every((row) => row.hidden);
    }
    const left = document.querySelectorAll(".cases .case:not([hidden])").length;
    status.textContent = input.value ? count(left, "case") : "";
    remember({ filter: input.value });
  };
  input.addEventListener("input", apply);
  toolbar.append(input, status);
  if (input.value) apply();
}

async function setUpSearch(results) {
  const folders = new Set([FOLDER, ...JSON.parse(results.dataset.sections)]);
  const sections = await Promise.all([...folders].map((folder) => loadSection(folder)));
  // The explorer's links name a commit, and go straight on to its page.
  const named = commitsNamed(sections[0], query("commit"));
  if (named.length === 1) return location.replace(named[0].href);
  const cases = await Promise.all(
    sections.map(async ({ machines }) =>
      (await Promise.all(machines.map(loadCases))).flatMap((own) => [...own.values()]),
    ),
  );
  const input = document.querySelector("header input");
  const show = () => {
    const found = wordsIn(input.value).length
      ? sections.flatMap((each, at) => search(each, cases[at], input.value))
      : [];
    const total = found.reduce((sum, group) => sum + group.items.length, 0);
    const hint = "Type a case, a chart's title, or a commit's subject, author, tag or hash.";
    document.querySelector("#found").textContent = input.value.trim()
      ? `${count(total, "result")} for “${input.value}”`
      : hint;
    fill(results, found.filter((group) => group.items.length).map(resultGroup));
    remember({ q: input.value, commit: "" });
  };
  input.value ||= query("q") || query("commit");
  input.addEventListener("input", show);
  input.focus();
  return show();
}

function search(section, cases, text) {
  const [words, matches] = [wordsIn(text), matcher(text)];
  const fits = (commit) => {
    const known = [commit.subject, commit.author, ...commit.tags].join(" ").toLowerCase();
    return words.every(
      (word) => known.includes(word) || (word.length > 3 && commit.key.startsWith(word)),
    );
  };
  const machineWords = (series) => (section.machines.length > 1 ? series.machine.name : "");
  const showCase = (series) => [
    caseLink(series),
    " ",
    note(
      separated([
        !series.title.includes(series.name) && html("code", {}, series.name),
        section.machines.length > 1 && series.machine.name,
      ]),
    ),
  ];
  const showCommit = (commit) => [
    commitLink(commit),
    ` ${commit.subject} `,
    note(separated([...commit.tags, day(commit)])),
  ];
  return [
    {
      heading: `${section.title}: cases`,
      items: cases.filter((series) => matches(`${wordsOf(series)} ${machineWords(series)}`)),
      show: showCase,
    },
    {
      heading: `${section.title}: ${section.noun}s`,
      items: section.commits.filter(fits).reverse(),
      show: showCommit,
    },
  ];
}

function resultGroup({ heading, items, show }) {
  const rows = (some) => some.map((item) => html("li", {}, show(item)));
  const all = html("button", { click: () => fill(list, rows(items)) }, `Show all ${items.length}`);
  const list = html(
    "ul",
    { class: "card rows" },
    rows(items.slice(0, MOST_RESULTS)),
    items.length > MOST_RESULTS && html("li", {}, all),
  );
  return [html("h2", {}, heading), list];
}

// The two sides of a comparison: each a commit, a machine and perhaps one of its environments.

/** What each side's choices are called, in the address and on the page. */
const SIDE_NAMES = [
  { commit: "base", machine: "machine", env: "env" },
  { commit: "head", machine: "versus", env: "versus-env" },
];

/** What the address asks for, or why that cannot be shown. */
function sidesAsked(section) {
  const found = SIDE_NAMES.map((names) => commitsNamed(section, query(names.commit)));
  const named = SIDE_NAMES.map((names) =>
    section.machines.find(({ key, name }) => [key, name].includes(query(names.machine))),
  );
  const hasBoth = (machine) => found.flat().every((commit) => machine.commits.includes(commit));
  const first = named[0] ?? section.machines.find(hasBoth) ?? section.machines[0];
  const machines = [first, named[1] ?? first];
  const commits = commitsFor(machines, found[0][0], found[1][0]);
  // Machines with no environment in common would have no case in common.
  const isApart = !machines[0].envs.some((env) => machines[1].envs.includes(env));
  return SIDE_NAMES.map((names, at) => {
    const [machine, commit] = [machines[at], commits[at]];
    const [name, machineName, env] = [names.commit, names.machine, names.env].map(query);
    const fault = [
      machineName && !named[at] && `There is no machine named ${machineName}.`,
      env && !machine.envs.includes(env) && `${machine.name} has no environment named ${env}.`,
      name && !found[at].length && `No measured ${section.noun} is named ${name}.`,
      found[at].length > 1 && `${name} names more than one ${section.noun}.`,
      !machine.commits.includes(commit) && `${commit.label} was not measured on ${machine.name}.`,
    ].find(Boolean);
    return { machine, commit, env: env || (isApart && machine.envs.at(-1)) || "", fault };
  });
}

/** Unasked, they are a machine's two newest commits, or the newest that two machines share. */
function commitsFor([first, second], base, head) {
  const known = new Set(first.commits);
  const after = head ?? second.commits.findLast((each) => known.has(each)) ?? second.commits.at(-1);
  const before =
    first === second
      ? (first.commits.findLast((each) => each.number < after.number) ?? first.commits[0])
      : (known.has(after) && after) || first.commits.at(-1);
  return [base ?? before, after];
}

function showSide(page, { machine, commit, env, fault }, names) {
  const [commits, machines, envs] = Object.values(names).map((name) =>
    page.querySelector(`[name=${name}]`),
  );
  const { section } = machine;
  if (commits.machine !== machine) {
    const about = (each) => section.noun === "commit" && [...each.tags, each.subject].join(" ");
    const words = (each) => `${each.label} · ${(about(each) || day(each)).slice(0, 70)}`;
    fill(
      commits,
      machine.commits.toReversed().map((each) => new Option(words(each), each.key)),
    );
    fill(
      machines,
      section.machines.map((each) => new Option(each.name, each.key)),
    );
    fill(
      envs,
      new Option("Every environment", ""),
      machine.envs.map((each) => new Option(each, each)),
    );
    [commits.machine, envs.hidden] = [machine, !machine.hasSeveralEnvs];
  }
  [commits.value, machines.value, envs.value] = [fault ? "" : commit.key, machine.key, env];
  const facts = !fault && separated([commitLink(commit), day(commit), machine.name]);
  fill(page.querySelector(`#about-${names.commit}`), facts);
}

/** Writes the controls into the address, less what a newly chosen machine does not have. */
function rememberSides(page, section, controls) {
  const choices = {};
  controls.forEach((names, at) => {
    const [commit, key, env] = Object.values(names).map(
      (name) => page.querySelector(`[name=${name}]`).value,
    );
    const machine = section.machines.find((each) => each.key === key);
    choices[SIDE_NAMES[at].commit] = machine.commits.some((each) => each.key === commit) && commit;
    choices[SIDE_NAMES[at].machine] = key;
    choices[SIDE_NAMES[at].env] = machine.hasSeveralEnvs && machine.envs.includes(env) && env;
  });
  remember({ ...choices, versus: choices.versus !== choices.machine && choices.versus });
}

// A history in a line of text: its newest values, or those around a step.

const SPARK = { width: 120, height: 30, newest: 40, around: 15 };

/** In a long history each may need a tile of its own, so none is drawn before it is near. */
async function setUpSparklines() {
  const { commits, tileWidth } = await loadSection();
  setUpEach(".sparkline", setUpSparkline, commits.length > tileWidth ? 0 : AT_ONCE);
}

async function setUpSparkline(element) {
  const series = await seriesOf(element);
  const { machine } = series;
  const ends = [element.dataset.good, element.dataset.bad].filter(Boolean);
  const [good, bad] = ends.map((key) => columnOf(machine, machine.section.byKey.get(key)));
  const around = clamp(Math.round(machine.commits.length / 5), 3, SPARK.around);
  const end = columnOf(machine, machine.section.commits.at(series.lastCommit ?? -1));
  const first = Math.max(0, ends.length ? good - around : end + 1 - SPARK.newest);
  const last = Math.min(end, ends.length ? bad + around : end);
  const { points: stored } = await loadValues(series, first, last);
  if (!stored.length) return;
  const marked = stored.find((point) => point.column >= bad) ?? stored.at(-1);
  const points = stored.filter((point) => point.unit === marked.unit);

  const values = points.map((point) => point.corrected);
  const middle = median(values);
  const reach = series.reach * Math.abs(middle);
  const x = scale(first, last, 3, SPARK.width - 3);
  const y = scale(...extent([...values, middle - reach, middle + reach]), SPARK.height - 3, 3);
  const place = (point) => [x(point.column), y(point.corrected)];
  const [low, high] = extent(values).map((value) => quantity(value, marked.unit));
  const summary = `${count(points.length, "value")} between ${low} and ${high}`;
  const box = { top: 0, bottom: SPARK.height };
  element.append(
    svg(
      "svg",
      { viewBox: `0 0 ${SPARK.width} ${SPARK.height}`, role: "img" },
      svg("title", {}, summary),
      ends.length > 0 && shade("span", x(Math.max(first, Math.min(good, bad - 1))), x(bad), box),
      unbroken(points).map((run) => stroke("trace", run.map(place))),
      dots("point", [place(marked)]),
    ),
  );
}

// Each page gets what its markup asks for.

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll("time").forEach(showAge);
  document.querySelectorAll(".command").forEach(addCopyButton);
  document.addEventListener("click", explainTerm);
  document.addEventListener("keydown", goToSearch);
  setUpEach("#case-filter", setUpFilter);
  setUpEach("#results", setUpSearch);
  setUpEach("#compare", setUpComparison);
  setUpEach(".panel", setUpPanel);
  setUpEach(".history", setUpHistory);
  setUpEach("main:has(.sparkline)", setUpSparklines);
});

// The table of a comparison: a row a case, in the order that the reader chose.

/** By column: its heading, what it sorts by, and whether it starts with the largest. */
const COLUMNS = new Map([
  ["case", ["Case", (row) => row.series.title, false]],
  ["before", ["Before", (row) => row.before?.value, true]],
  ["after", ["After", (row) => row.after?.value, true]],
  ["change", ["Change", (row) => (row.obstacle ? undefined : row.lean * row.size), true]],
  ["size", ["Size", (row) => (row.obstacle ? undefined : row.size), true]],
]);
const BY_NAME = new Intl.Collator("en", { numeric: true });
const WHISKER = { width: 150, height: 16 };

/** `sort` names a column, after a minus sign if its usual order is turned round. */
function orderOf(sort) {
  const name = COLUMNS.has(sort.replace(/^-/, "")) ? sort.replace(/^-/, "") : "size";
  return {
    name,
    isTurned: sort.startsWith("-"),
    isFalling: COLUMNS.get(name)[2] !== sort.startsWith("-"),
  };
}

function sortedRows(rows, sort) {
  const { name, isFalling } = orderOf(sort);
  const keyOf = COLUMNS.get(name)[1];
  return rows.toSorted((first, second) => {
    const [a, b] = [keyOf(first), keyOf(second)];
    if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
    return (name === "case" ? BY_NAME.compare(a, b) : (a > b) - (a < b)) * (isFalling ? -1 : 1);
  });
}

function showTable(holder, rows, most, onSort) {
  const order = orderOf(query("sort"));
  const headings = [...COLUMNS].map(([name, [words]]) => {
    const isChosen = name === order.name;
    const click = () => {
      onSort(isChosen && !order.isTurned ? `-${name}` : name);
      holder.querySelector("[aria-sort] button").focus();
    };
    const direction = isChosen && (order.isFalling ? "descending" : "ascending");
    return html("th", { scope: "col", "aria-sort": direction }, html("button", { click }, words));
  });
  // One scale for all rows, which a single huge change does not flatten.
  const reach = clamp(extent(rows.map((row) => row.size))[1] * 1.2, 0.1, Math.log(3));
  const x = scale(-reach, reach, 4, WHISKER.width - 4);
  const place = (ratio) => x(clamp(Math.log(Math.max(ratio, 0)), -reach, reach));
  const body = rows.slice(0, most).map((row) => tableRow(row, place));
  fill(
    holder,
    rows.length
      ? html("table", {}, html("thead", {}, html("tr", {}, headings)), html("tbody", {}, body))
      : "No case matches.",
    rows.length > most &&
      html(
        "button",
        { click: () => showTable(holder, rows, Infinity, onSort) },
        `Show all ${count(rows.length, "case")}`,
      ),
  );
}

function tableRow(row, place) {
  const value = (point) =>
    html(
      "td",
      {},
      point && [
        quantity(point.value, point.unit),
        html("small", {}, range(point.low, point.high, point.unit)),
      ],
    );
  const obstacle = row.obstacle === "across a break" ? ["across a ", term("break")] : row.obstacle;
  const figure = obstacle ? note(obstacle) : html("b", {}, change(row.ratio) || "from zero");
  return html(
    "tr",
    { class: row.isApart && (row.lean > 0 ? "up" : "down") },
    html(
      "th",
      { scope: "row" },
      caseLink(row.series),
      row.series.higherIsBetter && [" ", note("higher is better")],
      row.findings.map((finding) => findingLine(row.series, finding)),
    ),
    value(row.before),
    value(row.after),
    html(
      "td",
      {},
      figure,
      row.low < row.high && html("small", {}, `${change(row.low)} to ${change(row.high)}`),
    ),
    html("td", {}, row.ratio != null && whisker(row, place)),
  );
}

function whisker(row, place) {
  const middle = WHISKER.height / 2;
  return svg(
    "svg",
    { viewBox: `0 0 ${WHISKER.width} ${WHISKER.height}`, "aria-hidden": "true" },
    row.low < row.high &&
      stroke("whisker", [
        [place(row.low), middle],
        [place(row.high), middle],
      ]),
    dots("point", [[place(row.ratio), middle]]),
  );
}

// Small things on every page: ages, buttons that copy, and the meanings of terms.

const AGES = [
  ["year", 525960],
  ["month", 43830],
  ["day", 1440],
  ["hour", 60],
  ["minute", 1],
];

function showAge(time) {
  const minutes = (Date.now() - Date.parse(time.dateTime)) / 60000;
  if (minutes < 0) return;
  const [unit, size] = AGES.find(([, size]) => minutes >= size) ?? AGES.at(-1);
  time.title = `${time.textContent} UTC`;
  time.textContent = new Intl.RelativeTimeFormat("en").format(-Math.round(minutes / size), unit);
}

function addCopyButton(command) {
  const code = command.querySelector("code");
  const button = html("button", { "aria-live": "polite", click: copy }, "Copy");
  async function copy() {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      // A page served over plain HTTP has no clipboard.
      getSelection().selectAllChildren(code);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  }
  command.append(button);
}

/** A term opens its meaning where it stands. Without scripts it is a link to the list of terms. */
function explainTerm(event) {
  const link = event.target.closest("a.term");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const name = link.hash.slice(1).replaceAll("-", " ");
  document.querySelector(".meaning")?.remove();
  const meaning = html("div", { class: "meaning", popover: "", role: "status" });
  document.querySelector("main").append(meaning);
  meaning.showPopover();
  fill(meaning, html("b", {}, name), " ", TERMS[name]);
  const { left, top, bottom } = link.getBoundingClientRect();
  const fitsBelow = bottom + meaning.offsetHeight + 12 < innerHeight;
  const room = document.documentElement.clientWidth - meaning.offsetWidth - 8;
  meaning.style.left = `${scrollX + clamp(left, 8, room)}px`;
  meaning.style.top = `${scrollY + (fitsBelow ? bottom + 6 : top - meaning.offsetHeight - 6)}px`;
}

function goToSearch(event) {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, select"))
    return;
  event.preventDefault();
  document.querySelector("header input").focus();
}

// The range of commits that a page's histories show. They share it, and the address keeps it.

const LEAST_DRAG = 10;
let pageZoom;

class Zoom extends EventTarget {
  constructor(machine) {
    super();
    this.commits = machine.commits;
    this.end = this.commits.length - 1;
    const [first, last] = ["from", "to"].map((name) => {
      const [commit] = commitsNamed(machine.section, query(name));
      return commit && columnOf(machine, commit);
    });
    this.set(first ?? 0, last ?? this.end);
  }

  get isWhole() {
    return this.first === 0 && this.last === this.end;
  }

  holds(column) {
    return this.first <= column && column <= this.last;
  }

  /** The range keeps its length where it would pass an end. */
  set(first, last) {
    const length = Math.min(Math.max(Math.round(last) - Math.round(first), 1), this.end);
    this.first = clamp(Math.round(first), 0, this.end - length);
    this.last = this.first + length;
    const [from, to] = [this.first, this.last].map((at) => !this.isWhole && this.commits[at].label);
    remember({ from, to });
    this.dispatchEvent(new Event("change"));
  }

  /** About a column, or else towards the newest. */
  stretch(factor, column) {
    const half = ((this.last - this.first) * factor) / 2;
    if (this.holds(column)) this.set(column - half, column + half);
    else this.set(this.last - 2 * half, this.last);
  }

  panTo(column) {
    const shift = column - clamp(column, this.first, this.last);
    if (shift) this.set(this.first + shift, this.last + shift);
  }
}

function zoomOf(machine) {
  return (pageZoom ??= new Zoom(machine));
}

/** Lets a chart be zoomed by dragging and by keys, and returns buttons that do the same. */
function zoomControls(zoom, chart, boxOf, chosenColumn) {
  const actions = [
    ["+", "Zoom in", ["+", "="], () => zoom.stretch(0.5, chosenColumn())],
    ["−", "Zoom out", ["-"], () => zoom.stretch(2, chosenColumn())],
    ["All", "Show all", ["0"], () => zoom.set(0, zoom.end)],
  ];
  const buttons = actions.map(([sign, name, , click]) =>
    html("button", { "aria-label": name, title: name, click }, sign),
  );
  const enable = () => buttons.slice(1).forEach((button) => (button.ariaDisabled = zoom.isWhole));
  enable();
  zoom.addEventListener("change", () => (chart.redraw(), enable()));
  chart.plot.addEventListener("keydown", (event) => {
    if (!event.ctrlKey && !event.metaKey)
      actions.find(([, , keys]) => keys.includes(event.key))?.[3]();
  });
  zoomByDragging(zoom, chart, boxOf);
  return zoom.end > 1 && buttons;
}

function zoomByDragging(zoom, chart, boxOf) {
  let [start, selection, wasDragged] = [null, null, false];
  const placeOf = (event) => clamp(chart.place(event)[0], boxOf().left + 8, boxOf().right - 8);
  const endsOf = (event) => {
    const isDrag = start !== null && Math.abs(placeOf(event) - start) >= LEAST_DRAG;
    return isDrag && extent([start, placeOf(event)]);
  };
  const listen = (name, listener) => chart.plot.addEventListener(name, listener, true);
  const drop = () => (selection?.remove(), (start = null));
  listen("pointerdown", (event) => {
    if (event.button) return;
    [start, wasDragged] = [placeOf(event), false];
    chart.plot.setPointerCapture(event.pointerId);
  });
  listen("pointermove", (event) => {
    const ends = endsOf(event);
    selection?.remove();
    if (ends) selection = chart.canvas.appendChild(shade("selection", ...ends, boxOf()));
  });
  listen("pointerup", (event) => {
    const ends = endsOf(event);
    const column = scale(boxOf().left + 8, boxOf().right - 8, zoom.first, zoom.last);
    drop();
    if ((wasDragged = Boolean(ends))) zoom.set(column(ends[0]), column(ends[1]));
  });
  listen("pointercancel", drop);
  listen("click", (event) => wasDragged && event.stopImmediatePropagation());
}
}
