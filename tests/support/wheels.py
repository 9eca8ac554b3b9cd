"""Real wheels, for an offline wheel folder."""

import zipfile
from importlib import metadata

from packaging.requirements import Requirement


def write_wheel(folder, name, version, source, requires=()):
    folder.mkdir(exist_ok=True)
    info = f"{name}-{version}.dist-info"
    needs = "".join(f"Requires-Dist: {need}\n" for need in requires)
    files = {
        f"{name}.py": source,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    path = folder / f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for member, text in files.items():
            wheel.writestr(member, text)
    return path


def repack_installed(folder, names):
    """Wheels of pure-Python distributions and all that they need, from the installed files."""
    folder.mkdir(exist_ok=True)
    for name in names:
        found = metadata.distribution(name)
        path = folder / f"{found.name.replace('-', '_')}-{found.version}-py3-none-any.whl"
        with zipfile.ZipFile(path, "w") as wheel:
            for file in found.files:
                if file.parts[0] != ".." and file.suffix != ".pyc":
                    wheel.write(file.locate(), file)
        needs = [Requirement(line) for line in found.requires or []]
        wanted = [n.name for n in needs if not n.marker or n.marker.evaluate({"extra": ""})]
        repack_installed(folder, wanted)
    return folder
