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
