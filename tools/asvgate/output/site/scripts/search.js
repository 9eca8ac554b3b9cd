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
