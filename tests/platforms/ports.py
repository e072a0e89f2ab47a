"""Builds tally for another platform, and programs against that build."""

from harness import BUILD, ROOT, SCRATCH, run


class Port:
    def __init__(self, name, cc="gcc"):
        self.tree, self.prefix, self.cc = BUILD / "ports" / name, SCRATCH / name, cc
        self.tally = self.prefix / "bin/tally"
        self.tree.mkdir(parents=True, exist_ok=True)

    def install(self, *options):
        run("cmake", "-S", ROOT, "-B", self.tree, f"-DCMAKE_C_COMPILER={self.cc}", "-DCMAKE_BUILD_TYPE=Release",
            "-DCMAKE_C_FLAGS_RELEASE=-O0", "-DBUILD_TESTING=OFF", "-DTALLY_STRICT=ON",
            "-DCMAKE_RULE_MESSAGES=OFF", "-DCMAKE_TARGET_MESSAGES=OFF", *options)
        run("cmake", "--build", self.tree, "-j2", timeout=350)
        run("cmake", "--install", self.tree, "--prefix", self.prefix)

    def build(self, source, *flags, package="tally-bench", name=None):
        static = ["--static"] if "-static" in flags else []
        libraries = run("pkg-config", *static, "--cflags", "--libs", package,
                        env={"PKG_CONFIG_PATH": f"{self.prefix}/lib/pkgconfig"}).stdout.split()
        program = SCRATCH / (name or (ROOT / source).stem)
        run(self.cc, "-O2", "-D_GNU_SOURCE", f"-I{ROOT}/tests", ROOT / source, *libraries, *flags, "-o", program)
        return program
