"""No command loses a file, or leaves a mix of old and new ones, however it ends."""

import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from support import CASES, DIGIT, DIGIT_LABELS, DIGITS, case_arguments, contents, tensor

POOL = CASES / "i8_average_pool_batch3/model.tflite"
EXPORT = ["export", "--target", "cortex-m4", "--name", "net"]

# Preloaded, this sends a signal or gives an error at one of the command's renames.
FAULTY_RENAME = r"""
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int renameat2(int from_folder, const char* from, int to_folder, const char* to, unsigned flags) {
  static int calls;
  if (++calls != atoi(getenv("FAULTY_CALL"))) {
    return syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
  }
  if (write(STDERR_FILENO, "injected", 8) < 0) abort();
  if (atoi(getenv("FAULT")) == 0) return errno = ENOSPC, -1;
  kill(getpid(), atoi(getenv("FAULT")));
  usleep(20000);
  return syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
}

int rename(const char* from, const char* to) { return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0); }
"""


@pytest.fixture(scope="module")
def fault_at_rename(tmp_path_factory):
    """Gives the environment for a signal, or with 0 an error, at the rename of that number."""
    library = tmp_path_factory.mktemp("preload") / "faulty.so"
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", library]
    subprocess.run(command, input=FAULTY_RENAME, text=True, check=True)
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    preloaded = {**os.environ, "LD_PRELOAD": str(library), "ASAN_OPTIONS": sanitizer}
    return lambda call, fault: {**preloaded, "FAULTY_CALL": str(call), "FAULT": str(int(fault))}


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def limit_files_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def states_after_faults(plumb, command, fault_at_rename, fault, stride):
    """The folder `out` as it is, as the command makes it, and after a fault at each stride."""
    out, saved = plumb.folder / "out", plumb.folder / "saved"
    shutil.copytree(out, saved)
    old = contents(out)
    plumb.text(*command)
    new, after_faults = contents(out), []
    assert old != new
    for call in range(1, 1000, stride):
        shutil.rmtree(out)
        shutil.copytree(saved, out)
        if "injected" not in plumb.call(*command, env=fault_at_rename(call, fault)).stderr:
            break
        after_faults.append(contents(out))
    assert len(after_faults) > 2
    return old, new, after_faults


@pytest.mark.parametrize("folder", ["out", "."])
def test_an_export_that_fills_the_disk_leaves_the_old_one(plumb, folder):
    plumb.text(*EXPORT, POOL, "-o", folder)
    before = contents(plumb.folder)
    message = plumb.refusal(*EXPORT, DIGITS, "-o", folder, preexec_fn=limit_files_to(20_000))
    assert f"cannot write {folder}/src/" in message
    assert contents(plumb.folder) == before


def test_a_first_export_that_fails_leaves_nothing(plumb):
    plumb.refusal(*EXPORT, DIGITS, "-o", "deep/out", preexec_fn=limit_files_to(20_000))
    assert not list(plumb.folder.iterdir())


def test_a_killed_export_leaves_the_old_one_whole(plumb, fault_at_rename):
    plumb.text(*EXPORT, POOL, "-o", "out")
    plumb.write("out/notes.txt", "mine")
    command = [*EXPORT, DIGITS, "-o", "out"]
    old, new, states = states_after_faults(plumb, command, fault_at_rename, signal.SIGKILL, 9)
    assert all(state == old for state in states)
    assert new[plumb.folder / "out/notes.txt"] == b"mine"


def test_an_export_keeps_a_build_folder_in_its_place(plumb):
    plumb.text(*EXPORT, POOL, "-o", "out")
    build = (plumb.folder / plumb.write("out/build/CMakeCache.txt", "mine")).parent
    inode = build.stat().st_ino
    plumb.text(*EXPORT, DIGITS, "-o", "out")
    assert (build.stat().st_ino, (build / "CMakeCache.txt").read_text()) == (inode, "mine")
    assert "DEPTHWISE" in (plumb.folder / "out/src/net.cc").read_text()


@pytest.mark.parametrize("fault", [0, signal.SIGTERM, signal.SIGKILL])
def test_results_are_never_a_mix_of_two_runs(plumb, fault_at_rename, fault):
    model = plumb.model([tensor([2])] * 3, [0], [1, 2], [("NEG", [0], [1]), ("NEG", [1], [2])])
    command = ["run", model, "-i", plumb.save(np.float32([1, 2])), "-o", "out", "--dump", "out"]
    plumb.text(*command)
    plumb.save(np.float32([3, 4]))
    old, new, states = states_after_faults(plumb, command, fault_at_rename, fault, 2)
    for state in states:
        if fault == signal.SIGKILL:
            visible = {item for item in state.items() if item[0].suffix == ".npy"}
            assert visible <= old.items() or visible <= new.items()
        else:
            assert state == (new if fault else old)


def test_a_run_removes_the_results_of_an_earlier_one_and_no_other_file(plumb):
    others = ["output_01.npy", "output_1.npy.bak", "output_final.npy", "tensor_3.npy"]
    for name in ["output_7.npy", *others]:
        plumb.write(f"out/{name}", "old")
    plumb.write("dump/tensor_999.npy", "old")
    reply = plumb.json("run", *case_arguments("i8_conv_batch3"), "-o", "out", "--dump", "dump")
    assert reply["removed_files"] == 2
    assert names_in(plumb.folder / "out") == ["output_0.npy", *others]
    assert len(names_in(plumb.folder / "dump")) == reply["dumped_tensors"]


def test_an_output_that_is_not_selected_stays_only_if_it_is_of_this_run(plumb):
    model = plumb.identity(tensor([1], name="p"), tensor([1], name="q"))
    command = ["run", model, *["-i", plumb.save(np.float32([1]))] * 2, "-o", "out", "--select"]
    plumb.text(*command, "p")
    plumb.text(*command, "q")
    assert names_in(plumb.folder / "out") == ["output_0.npy", "output_1.npy"]
    plumb.save(np.float32([2]))
    plumb.text(*command, "q")
    assert names_in(plumb.folder / "out") == ["output_1.npy"]


@pytest.mark.parametrize("name", ["m.tflite", "folder/../m.tflite", "soft.html", "hard.html"])
def test_a_report_never_replaces_the_model(plumb, name):
    model = Path(shutil.copy(DIGITS, plumb.folder / "m.tflite"))
    (plumb.folder / "folder").mkdir()
    (plumb.folder / "soft.html").symlink_to("m.tflite")
    (plumb.folder / "hard.html").hardlink_to(model)
    assert "it is the input m.tflite" in plumb.refusal("inspect", "m.tflite", "--report", name)
    assert set(contents(plumb.folder).values()) == {DIGITS.read_bytes()}


@pytest.mark.parametrize("name", ["output_0.npy", "output_5.npy", "tensor_999.npy"])
@pytest.mark.parametrize("original", [DIGITS, DIGIT, DIGIT_LABELS], ids=lambda path: path.name)
def test_a_result_never_replaces_or_removes_an_input(plumb, original, name):
    plumb.write(f"out/{name}", original.read_bytes())
    given = ["run", DIGITS, "-i", DIGIT, "--labels", DIGIT_LABELS, "-o", "out", "--dump", "./out"]
    command = [f"out/{name}" if word == original else word for word in given]
    assert f"it is the input out/{name}" in plumb.refusal(*command)
    assert list(contents(plumb.folder).values()) == [original.read_bytes()]


def test_two_results_never_share_a_file(plumb):
    model = plumb.identity(tensor([1], name="p"), tensor([1], name="q"))
    (plumb.folder / "output_1.npy").symlink_to("output_0.npy")
    inputs = ["-i", plumb.save(np.float32([1]))] * 2
    assert "they are one file" in plumb.refusal("run", model, *inputs, "-o", ".")


def test_optimizing_in_place_never_exposes_a_private_model(plumb, fault_at_rename):
    model = Path(shutil.copy(DIGITS, plumb.folder / "m.tflite"))
    model.chmod(0o600)
    plumb.call("optimize", model, "-o", model, env=fault_at_rename(1, signal.SIGKILL))
    assert model.read_bytes() == DIGITS.read_bytes()
    plumb.text("optimize", model, "-o", model)
    assert model.read_bytes() != DIGITS.read_bytes()
    assert [path.stat().st_mode & 0o777 for path in plumb.folder.iterdir()] == [0o600] * 2


def test_converting_never_replaces_the_model_through_a_link(plumb):
    shutil.copy(DIGITS, plumb.folder / "m.tflite")
    (plumb.folder / "m.circle").symlink_to("m.tflite")
    assert "it is the input" in plumb.refusal("optimize", "m.tflite", "-o", "m.circle")


def test_a_model_may_come_from_a_pipe(plumb):
    with subprocess.Popen(["cat", DIGITS], stdout=subprocess.PIPE) as cat:
        piped = plumb.call("inspect", "/dev/stdin", stdin=cat.stdout).stdout
    assert piped.replace("/dev/stdin", str(DIGITS)) == plumb.text("inspect", DIGITS)


# Stands in for the cross compiler. Like GCC, it has a temporary file and a child of its own.
SLOW_COMPILER = """#!/bin/sh
case "$*" in
  *" -c "*) mktemp; sleep 60 & echo $$ $! >> "$PROCESSES"; wait ;;
  *) echo /found ;;
esac
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_nothing_of_an_emulated_run(plumb, number):
    for program in ("arm-none-eabi-g++", "qemu-system-arm"):
        (plumb.folder / plumb.write(f"bin/{program}", SLOW_COMPILER)).chmod(0o755)
    temporary, processes = plumb.folder / "tmp", plumb.folder / plumb.write("processes", "")
    temporary.mkdir()
    environment = {
        "PATH": f"{plumb.folder}/bin:{os.environ['PATH']}",
        "TMPDIR": str(temporary),
        "PROCESSES": str(processes),
    }
    with subprocess.Popen(
        [plumb.program, "bench", DIGITS, "--target", "cortex-m4"],
        env=environment,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as running:
        while not processes.read_text() and running.poll() is None:
            time.sleep(0.01)
        assert list(temporary.iterdir())
        running.send_signal(number)
        assert running.wait(30) == -number
    assert not list(temporary.iterdir())
    assert not [pid for pid in processes.read_text().split() if Path("/proc", pid).exists()]
