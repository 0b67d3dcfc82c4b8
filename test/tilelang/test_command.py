"""`python -m ptoas.tilelang`, and install() in a new process. Loading TileLang takes seconds, so each does much."""

import json
import re
from pathlib import Path

import pytest

COMMAND = "-m", "ptoas.tilelang"
EXAMPLE = Path(__file__).parents[2] / "examples" / "tilelang_softmax.py"


def test_a_script_keeps_its_arguments_and_status_and_leaves_no_cache(python, tmp_path):
    (tmp_path / "neighbour.py").write_text("STATUS = 7")
    source = """
        import os, sys
        import kernels, neighbour, tilelang, torch, torch_npu

        os.chdir("..")
        tilelang.enable_cache()
        print(__name__, sys.argv[1:], os.path.exists(__file__), kernels.scale()(torch.ones(2).npu()).tolist())
        sys.exit(neighbour.STATUS)
        """
    done = python(*COMMAND, "script.py", "--profile", "-m", source=source)
    assert done.returncode == 7, done.stderr
    assert done.stdout.splitlines()[-1] == "__main__ ['--profile', '-m'] True [2.0, 2.0]"
    assert {path.name for path in tmp_path.rglob("*") if path.is_file()} <= {"script.py", "neighbour.py"}


FORGETFUL = """\
import tilelang, torch
import tilelang.ascend.language as T

@T.prim_func
def main(Y: T.Tensor((64,), "float32")):
    with T.Kernel(1):
        staged = T.alloc_shared((64,), "float32")
        T.copy(staged, Y)

tilelang.compile(main)(torch.zeros(64))
print("went on")
"""


def test_a_finding_ends_the_script_unless_it_is_ignored(python):
    done = python(*COMMAND, "--profile", "script.py", source=FORGETFUL)
    assert done.returncode == 1 and "went on" not in done.stdout and "Traceback" not in done.stderr
    assert re.search(r"script.py:8: error: .*'Y'.*\[never-written\]", done.stderr)
    assert "script.py:10: note: from here" in done.stderr and "there is no profile" in done.stderr
    done = python(*COMMAND, "--ignore=race,never-written", "-m", "script", source=FORGETFUL)
    assert done.returncode == 0 and "went on" in done.stdout


def test_tuning_the_example(python, tmp_path):
    plain = python(*COMMAND, "--profile", "--report=before", EXAMPLE, "plain")
    assert plain.returncode == 0, plain.stderr
    assert "estimates" in plain.stderr and "nothing is measured on a device" in plain.stderr
    assert re.search(r"Costliest lines in vector scopes:\n.*\n.*tilelang_softmax.py:\d+: .*vdiv", plain.stdout)
    tuned = python(*COMMAND, "--baseline=before", "--report=after", EXAMPLE, "tuned")
    assert tuned.returncode == 0, tuned.stderr
    before, after = (json.loads((tmp_path / each / "softmax_kernel.json").read_text()) for each in ("before", "after"))
    assert after["kernel_cycles"] < before["kernel_cycles"] / 2
    assert f"matches torch, in about {after['microseconds']:.2f} microseconds" in tuned.stdout
    assert re.search(rf"{before['kernel_cycles']} +{after['kernel_cycles']} +-\d+% +kernel cycles", tuned.stdout)
    assert str(before["kernel_cycles"]) in (tmp_path / "after" / "softmax_kernel.html").read_text()


def test_installing_after_tilelang_is_imported(python):
    source = """
        import kernels, ptoas.tilelang, pytest, tilelang, torch
        import tilelang.ascend.language as T
        from tilelang.profiler import do_bench

        ptoas.tilelang.install()
        kernel, x = kernels.copy(256), torch.randn(8192).npu()
        kernel.get_profiler().assert_allclose(torch.clone)
        with ptoas.tilelang.profile() as reports:
            milliseconds = do_bench(lambda: kernel(x))
        assert 1000 * milliseconds == pytest.approx(reports[0].data["microseconds"])

        @T.prim_func
        def main(n: T.int32):
            with T.Kernel(1):
                T.device_assert(n > 0, "needs more")

        with pytest.raises(ptoas.SimulationError, match="needs more"):
            tilelang.compile(main)(0)
        """
    done = python("script.py", source=source)
    assert done.returncode == 0, done.stderr


def test_another_version_of_tilelang(python, tmp_path):
    (folder := tmp_path / "tilelang-0.2.0.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: tilelang\nVersion: 0.2.0\n")
    done = python(*COMMAND, "script.py")
    assert done.returncode == 1
    assert re.fullmatch(r"error: this needs TileLang \S+, but 0.2.0 is installed; run: pip install .*\n", done.stderr)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.py"], "there is no file 'missing.py'"),
        (["--baseline=.", "script.py"], "there is no report in '.'"),
        (["--ignore=races", "script.py"], "'races' is none of the findings"),
    ],
)
def test_bad_options(python, arguments, message):
    done = python(*COMMAND, *arguments)
    assert done.returncode != 0 and message in done.stderr and "Traceback" not in done.stderr
