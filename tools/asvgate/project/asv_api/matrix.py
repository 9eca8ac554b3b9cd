"""The environments that a configuration asks for, whether or not this machine can make them."""

import re
from typing import Any

from asv import environment, util
from asv.config import Config


def is_in_matrix(keys: dict[str, Any], name: str) -> bool | None:
    """Say whether the configuration asks for the environment `name`, or None if that is unclear.

    If the configuration gives no environment type or no Python, those in `name` are assumed.
    """
    if (parts := re.match(r"(.+?)-py([^-]+)", name)) is None:
        return None
    tool, pythons = keys.get("environment_type") or parts[1], keys.get("pythons") or [parts[2]]
    conf = Config()
    vars(conf).update({key: keys[key] for key in ("matrix", "include", "exclude") if key in keys})
    try:
        cells = map(environment._parse_matrix_entries, environment.iter_matrix(tool, pythons, conf))
        names = {
            # asv's virtualenv calls pypy3 `pypy3`, and not `pypypy3`.
            environment.get_env_name(tool, re.sub("^py(?=py)", "", python), *rest)
            for python, *rest in cells
        }
    except (util.UserError, TypeError, ValueError, AttributeError, re.error):
        return None
    return name in names
