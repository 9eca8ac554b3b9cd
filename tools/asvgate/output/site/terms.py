"""The site's glossary. Wherever a page uses one of these terms, it links to the meaning."""

import re

from markupsafe import Markup

from asvgate.output.console import printable

TERMS = {
    "case": "One benchmark with one combination of its parameters.",
    "finding": "A case got worse by more than its threshold, and stayed so for a while.",
    "regression": "A group of findings that one cause explains, over cases and machines. Its range "
    "is the commits that all of them have in common.",
    "threshold": "How much worse a case may get before that counts; asvgate.toml sets it.",
    "open": "Slower, and still so. It fails asvgate check.",
    "pending": "It may be noise, or there is another explanation. It fails nothing, and "
    "asvgate check --confirm settles it.",
    "earlier": "It came no later than the commit or date given to asvgate check --since.",
    "yardstick": "A peer library got slower although no commit moved its pin. The project is not "
    "to blame, so it fails nothing.",
    "accepted": "Slower on purpose, with the reason in asvgate.toml.",
    "fixed": "Slower for a while, and back where it was.",
    "refuted": "Measured again in pairs, and not there.",
    "superseded": "It lies before a break, so nothing tells whether it is still there.",
    "retired": "The branch has dropped this case or its environment, so it fails nothing.",
    "confirmed": "Its two commits were measured again in pairs, and the slowdown was there.",
    "drift": "Slower by steps that are each too small to count.",
    "in pairs": "The two commits were measured again in turns on one host, so that its drift "
    "cancels. This is the surest figure.",
    "stored values": "The one value recorded for each of the two commits, with the host's drift "
    "taken out. Pairs may read otherwise.",
    "levels": "The medians of the recorded values on the two sides of the change, with the "
    "host's drift taken out.",
    "remains": "The level before the step, and the best level since. Later slowdowns of the same "
    "case do not count.",
    "by now": "The level before the step, and where the case stands after all later changes.",
    "interval": "The range that holds the true value, with 99% confidence, going by its samples.",
    "anchor": "A commit that was already recorded and is measured again beside new ones. What it "
    "reads this time shows how much the host's own speed has drifted.",
    "break": "The benchmark's method changed, or a break was declared. Values on its two sides do "
    "not compare.",
    "peer": "Another library, timed for comparison with the project's own code.",
    "pin": "The version of a dependency that a commit names, and is measured with.",
    "budget": "An absolute limit for one case on one kind of machine.",
    "kept": "The newest value is within its budget.",
    "broken": "The newest value is past its budget. It fails asvgate check.",
    "unsure": "Past its budget, but within its interval of the limit, or on a slow or busy host.",
    "unmeasured": "The machine has results, but none for this budget's case.",
    "absent": "No machine of this kind has stored results, so the budget is not yet measured.",
}
_IN_NOTES = re.compile(
    r"\b(anchor|yardstick|pending|in pairs|interval|break|pin|regression)(?:s|'s)?\b"
)


def term(name: str, top: str, words: str = "", classes: str = "") -> Markup:
    """A link to the term's meaning. `top` is the path from the page to its section's folder."""
    link = Markup('<a class="{}" href="{}terms.html#{}">{}</a>')
    return link.format(f"term {classes}".strip(), top, name.replace(" ", "-"), words or name)


def explained(note: str, top: str) -> Markup:
    """A judge's note, with its terms linked."""
    note, pieces, done = printable(note), [], 0
    for found in _IN_NOTES.finditer(note):
        pieces += [note[done : found.start()], term(found[1], top, found[0])]
        done = found.end()
    return Markup().join([*pieces, note[done:]])
