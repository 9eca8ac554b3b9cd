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
