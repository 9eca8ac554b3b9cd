"""Prints this interpreter's versions of the given libraries, and the given packages' paths."""

import contextlib
import json
import os
import platform
import sys
import sysconfig
from importlib import metadata, util

if __name__ == "__main__":
    packages, libraries = json.loads(sys.argv[1])
    versions, files = {"python": platform.python_version()}, {}
    for name in libraries:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    standard = os.path.realpath(sysconfig.get_path("stdlib"))
    for name in packages:
        with contextlib.suppress(Exception):
            spec = util.find_spec(name)
            file = (
                os.path.realpath(spec.origin) if spec and spec.has_location and spec.origin else ""
            )
            if file and ("-packages" in file or not file.startswith(standard)):
                files[name] = file
    print("\n" + json.dumps([versions, files]))
