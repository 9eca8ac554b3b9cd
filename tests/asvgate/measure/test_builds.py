"""Each side runs its own commit, built as that commit says, or there is no verdict."""

import shutil
import signal
import sys
import time

import psutil
import pytest

from asvgate import api
from tests.support import bare_environment

SUITE = "import toy\ndef track_it(): return toy.VALUE"
INSTALL = """
import os, shutil, site, sys
target = site.getsitepackages()[0] + "/toy"
{}
shutil.copytree(sys.argv[1] + "/toy", target, dirs_exist_ok=True)
"""


@pytest.fixture
def toy(toy):
    shutil.copy(bare_environment.__file__, toy.path)
    toy.write("install.py", INSTALL.format(""))
    toy.configure(
        plugins=[".bare_environment"],
        environment_type="bare",
        thin=None,
        build_command=[],
        uninstall_command=[],
        install_command=["python {conf_dir}/install.py {build_dir}"],
    )
    toy.write("benchmarks/suite.py", SUITE)
    toy.enter()
    return toy


def verdicts(*ends):
    return [case.verdict for case in api.compare(*ends, explain=False, all=True).cases]


def test_each_side_has_its_own_matrix_and_commands_and_asvs_variables(toy):
    suite = """
    import os, toy
    def track_matrix(): return int(os.environ["LEVEL"])
    def track_command(): return len(os.listdir(os.environ["ASV_BUILD_DIR"] + "/toy"))
    """
    toy.configure(matrix={"env_nobuild": {"LEVEL": ["1"]}})
    toy.commit(library="", suite=suite)
    toy.configure(matrix={"env_nobuild": {"LEVEL": ["2"]}})
    toy.configure(build_command=["python -c \"open('toy/more', 'w')\""])
    toy.commit()

    result = api.compare("main~1", explain=False, all=True)

    assert [(case.verdict, case.ratio) for case in result.cases] == [("slower", 2)] * 2
    assert any("ran in bare-" in notice and "LEVEL1" in notice for notice in result.notices)


def test_an_install_that_keeps_the_old_copy_is_done_again_from_nothing(toy):
    toy.write("install.py", INSTALL.format("if os.path.exists(target): sys.exit()"))
    base, same, slow = (toy.commit(library=f"VALUE = {value}") for value in (1, 1.0, 3))
    assert api.compare(base, same, quick=True).status == 0
    assert verdicts(base, slow) == ["slower"]


def test_a_build_that_leaves_several_wheels_is_told_the_command_that_does_not(toy):
    wheels = [f"python -c \"open('{{build_cache_dir}}/{name}.whl', 'w')\"" for name in "ab"]
    toy.configure(build_command=wheels)
    toy.commit(library="VALUE = 1")
    with pytest.raises(api.CannotMeasure, match=r"(?s)multiple wheels.*pip wheel --no-deps"):
        verdicts("HEAD")


def test_an_install_from_the_checkout_gives_no_verdict(toy):
    toy.configure(install_command=["python {conf_dir}/install.py {conf_dir}"])
    toy.commit(library="VALUE = 1"), toy.commit(library="VALUE = 3")
    with pytest.raises(api.CannotMeasure, match=r"toy/__init__\.py is not that commit's"):
        verdicts("main~1")


@pytest.mark.parametrize("commands", [{}, {"install_command": []}])
def test_a_suite_that_imports_the_checkout_gives_no_verdict(toy, commands):
    toy.configure(**commands)
    suite = f"import sys\nsys.path.insert(0, {str(toy.path)!r})\n{SUITE}"
    toy.commit(library="VALUE = 1", suite=suite), toy.commit(library="VALUE = 3")
    with pytest.raises(api.CannotMeasure, match="would time the wrong code"):
        verdicts("main~1")


@pytest.mark.parametrize("cwd", ["'.'", "os.environ['ASV_CONF_DIR']"])
def test_a_program_that_a_benchmark_starts_imports_its_own_side(toy, cwd):
    suite = f"""
    import os, subprocess, sys
    def track_it():
        program = [sys.executable, "-c", "import toy.level; print(toy.level.VALUE)"]
        return int(subprocess.check_output(program, cwd={cwd}))
    """
    for value in (1, 2):
        toy.write("toy/level.py", f"VALUE = {value}")
        toy.commit(library="", suite=suite)
    assert [(c.before, c.after) for c in api.compare("main~1", quick=True).cases] == [(1, 2)]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_build_dies_with_the_run_and_its_environment_is_not_used_again(toy, number):
    pids, hang = toy.scratch / "pids", toy.scratch / "hang"
    step = f"""
assert not os.path.exists(sys.prefix + "/half"), "a half-built environment was used"
if os.path.exists({str(hang)!r}):
    open(sys.prefix + "/half", "w"); print(os.getpid(), file=open({str(pids)!r}, "a"))
    import time; time.sleep(600)
"""
    toy.write("install.py", INSTALL.format(step))
    toy.commit(library="VALUE = 1")
    hang.touch()
    with toy.start(sys.executable, "-m", "asvgate", "compare", "HEAD", "--quick") as gate:
        while not (pids.exists() and pids.read_text().endswith("\n")):
            assert gate.poll() is None
            time.sleep(0.05)
        builds = [psutil.Process(int(pid)) for pid in pids.read_text().split()]
        gate.send_signal(number)
        assert "Traceback" not in gate.communicate(timeout=60)[1]

    assert all(not each.is_running() or each.status() == "zombie" for each in builds)
    hang.unlink()
    assert api.compare("HEAD", quick=True).status == 0


FALLING_BACK = "try:\n    from {} import VALUE\nexcept ImportError:\n    VALUE = 3"


@pytest.mark.lengthy
def test_a_deleted_module_that_the_install_leaves_in_place_is_not_measured(toy):
    module = toy.write("toy/fast.py", "VALUE = 1")
    base = toy.commit(library=FALLING_BACK.format(".fast"))
    assert api.compare(base, quick=True).status == 0
    module.unlink()
    assert verdicts(base, toy.commit()) == ["slower"]


@pytest.mark.parametrize(
    "later", ["", pytest.param("boost; extra == 'fast'", marks=pytest.mark.lengthy)]
)
def test_a_dependency_that_head_drops_is_not_left_installed(toy, later):
    step = """
line = open(sys.argv[1] + "/needs").read()
needs = "" if ";" in line else line
for name in ("toy", *needs.split()):
    os.makedirs(info := f"{os.path.dirname(target)}/{name}-1.dist-info", exist_ok=True)
    requires = f"Requires-Dist: {line}" * bool(line and name == "toy")
    open(info + "/METADATA", "w").write(f"Name: {name}\\nVersion: 1\\n{requires}")
if needs: open(os.path.dirname(target) + "/boost.py", "w").write("VALUE = 1")
"""
    toy.write("install.py", INSTALL.format(step))
    toy.write("needs", "boost")
    base = toy.commit(library=FALLING_BACK.format("boost"))
    assert api.compare(base, quick=True).status == 0
    toy.write("needs", later)
    assert verdicts(base, toy.commit()) == ["slower"]


@pytest.mark.lengthy
def test_a_clean_install_keeps_its_environment_and_a_link_is_not_stale(toy):
    toy.write("install.py", INSTALL.format("open(sys.prefix + '/installs', 'a').write('.')"))
    toy.write("common/level.py", "VALUE = 1")
    toy.commit(library="from .level import VALUE")
    (toy.path / "toy/level.py").symlink_to("../common/level.py")
    for _ in range(2):
        assert api.compare(toy.commit(), quick=True).status == 0
    assert [file.read_text() for file in toy.path.glob(".asv/**/installs")] == [".."] * 2


def test_data_that_is_installed_from_the_checkout_gives_no_verdict(toy):
    toy.configure(install_command=["python {conf_dir}/install.py {conf_dir}"])
    for level in "13":
        toy.write("toy/level.txt", level)
        toy.commit(library="VALUE = 1")
    with pytest.raises(api.CannotMeasure, match=r"toy/level\.txt is not that commit's"):
        verdicts("main~1")


@pytest.mark.lengthy
def test_each_side_has_its_own_build_script_whatever_was_installed_before(toy):
    writing = INSTALL.format("") + "open(target + '/__init__.py', 'a').write('VALUE = {}')"
    for value in (1, 2):
        toy.write("install.py", writing.format(value))
        toy.commit(library="")
        assert api.compare("HEAD", quick=True).status == 0

    result = api.compare("main~1", explain=False, all=True)

    assert [(case.verdict, case.ratio) for case in result.cases] == [("slower", 2)]
    assert result.notices[0].endswith("was built with its own install.py.")


@pytest.mark.lengthy
def test_an_uncommitted_matrix_holds_for_both_sides_unless_it_is_the_change(toy):
    toy.configure(matrix={"env_nobuild": {"LEVEL": ["1"]}})
    toy.commit(library="import os\nVALUE = int(os.environ['LEVEL'])")
    toy.configure(matrix={"env_nobuild": {"LEVEL": ["2"]}})
    for worktree, values in ((False, (2, 2)), (True, (1, 2))):
        (case,) = api.compare("HEAD", worktree=worktree, quick=True).cases
        assert (case.before, case.after) == values
