"""Parameters, values and dates as the pages spell them."""

import math
import re
from datetime import UTC, datetime

from markupsafe import Markup

from asvgate.model.cases import Case
from asvgate.model.history import Series
from asvgate.model.numbers import quantity, rate
from asvgate.output.console import printable


def parameter_names(case: Case) -> list[str]:
    given = case.benchmark.get("param_names")
    names = [str(name) for name in given] if isinstance(given, list) else []
    return [names[at] if at < len(names) else f"param{at + 1}" for at in range(len(case.params))]


def unquoted(stored: str) -> str:
    """A parameter's value without the quotes of the `repr` in which asv stores it."""
    found = re.fullmatch(r"""u?'(.+)'|u?"(.+)"|<class '(.+)'>""", stored, re.DOTALL)
    return str(found[found.lastindex or 0]) if found else stored


def as_number(stored: str) -> float | None:
    try:
        return number if math.isfinite(number := float(stored)) else None
    except ValueError:
        return None


def bare_parameter(name: str, stored: str) -> str:
    """`64 MiB`, `65,536` or `float32`."""
    number = as_number(stored)
    if number is not None and name == "bytes":
        return quantity(number, "bytes")
    return f"{int(stored):,}" if re.fullmatch(r"-?[0-9]{5,18}", stored) else unquoted(stored)


def parameter(name: str, stored: str) -> str:
    """With its name, where the value alone would say nothing: `256 elements`, `n = 5`."""
    bare, number = bare_parameter(name, stored), as_number(stored)
    if name == "bytes" or (number is None and stored not in ("True", "False", "None")):
        return bare
    is_count = stored.isdigit() and re.fullmatch(r"[a-z]{2,}[^isu]s", name)
    return f"{bare} {name[:-1] if number == 1 else name}" if is_count else f"{name} = {bare}"


def parameters(case: Case) -> str:
    return " · ".join(map(parameter, parameter_names(case), case.params))


def reading(series: Series) -> tuple[str, str]:
    """The newest value, and its rate if the case moves bytes."""
    value, unit = float(series.values[-1]), series.unit_at(-1)
    return quantity(value, unit), rate(series.case.bytes_moved, value) if unit == "seconds" else ""


def moment(milliseconds: int, pattern: str = "%Y-%m-%d") -> str:
    return datetime.fromtimestamp(milliseconds // 1000, UTC).strftime(pattern)


def title(case: Case) -> str:
    return str(case.benchmark.get("pretty_name") or case.benchmark["name"])


def full_title(case: Case) -> str:
    return f"{title(case)} ({parameters(case)})" if case.params else title(case)


def breakable(name: str) -> Markup:
    """A dotted name that a narrow screen may wrap after a dot, and not in the middle of a word."""
    return Markup("<wbr>").join(re.split(r"(?<=\w\.)(?=[A-Za-z_])", printable(name)))


def meanings_of(case: Case) -> dict[str, str]:
    """What the benchmark's `chart` says that the values of its parameters stand for."""
    chart = case.benchmark.get("chart")
    given = chart.get("meanings") if isinstance(chart, dict) else None
    return {str(key): str(text) for key, text in given.items()} if isinstance(given, dict) else {}


def search_words(case: Case) -> str:
    """The words by which search finds a case: all that its pages call it, but no timing."""
    chart = case.benchmark.get("chart")
    headings = [chart.get(key) for key in ("title", "label")] if isinstance(chart, dict) else []
    names = [case.name, case.benchmark.get("pretty_name"), parameters(case), *headings]
    names += map(meanings_of(case).get, map(unquoted, case.params))
    return " ".join(str(name) for name in names if name)
