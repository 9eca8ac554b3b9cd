"""An outer Python that ships no bytecode, where Python may write none."""

import site
import subprocess

from asvgate.project.thin import install

PROGRAM = """
import sys
compiled = []
sys.addaudithook(lambda event, arguments: event == "compile" and compiled.append(arguments[1]))
import gadget.part
print(gadget.part.VERSION, sum("gadget" in str(each) for each in compiled))
"""


def test_its_packages_are_compiled_once_and_left_as_they_are(tmp_path, monkeypatch):
    outer, root = tmp_path / "outer", tmp_path / "environment"
    (outer / "gadget").mkdir(parents=True)
    (outer / "gadget/__init__.py").touch()
    (outer / "gadget/part.py").write_text("VERSION = 1")
    install.create(root)
    monkeypatch.setattr(site, "getsitepackages", lambda: [str(outer)])
    install.borrow_outer(install.site_packages(root), [])

    def imported():
        return subprocess.check_output([root / "bin/python", "-B", "-c", PROGRAM], text=True)

    assert [imported(), imported()] == ["1 2\n", "1 0\n"]
    (outer / "gadget/part.py").write_text("VERSION = 20")
    assert [imported(), imported()] == ["20 1\n", "20 0\n"]
    assert not list(outer.rglob("*.pyc"))
