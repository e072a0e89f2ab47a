"""Cross-compiles the libraries for arm64, and runs static programs in the emulated-PMU VM."""

import fcntl
import functools

from harness import BUILD, ROOT, SCRATCH, need, run

CC = "aarch64-linux-gnu-gcc"


@functools.cache
def prefix():
    need(CC, "qemu-system-aarch64", "cpio")
    tree = BUILD / "arm64"
    with open(BUILD / "arm64.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # tests that run side by side share the tree
        run("cmake", "-S", ROOT, "-B", tree, f"-DCMAKE_C_COMPILER={CC}", "-DCMAKE_SYSTEM_NAME=Linux",
            "-DCMAKE_SYSTEM_PROCESSOR=aarch64", "-DTALLY_CLI=OFF", "-DBUILD_TESTING=OFF",
            "-DTALLY_STRICT=ON", "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_C_FLAGS_RELEASE=-O2")
        run("cmake", "--build", tree, "-j2", timeout=350)
        run("cmake", "--install", tree, "--prefix", SCRATCH / "arm64")
    return SCRATCH / "arm64"


@functools.cache
def build(source, package="tally"):
    flags = run("pkg-config", "--static", "--cflags", "--libs", package,
                env={"PKG_CONFIG_PATH": str(prefix() / "lib/pkgconfig")}).stdout.split()
    program = SCRATCH / f"{(ROOT / source).stem}-arm64"
    run(CC, "-O2", "-static", "-D_GNU_SOURCE", f"-I{ROOT}/tests", ROOT / source, *flags, "-o", program)
    return program


def boot(program, *arguments, status=0, **settings):
    env = {f"PMU_VM_{name.upper()}": str(value) for name, value in settings.items()}
    return run(ROOT / "scripts/pmu-vm", program, *arguments, env=env, status=status, timeout=300)
