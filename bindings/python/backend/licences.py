"""The licences of other people's code in a wheel."""

import importlib.metadata
import re
import shutil
import subprocess
from pathlib import Path

HEADERS = ["boost/version.hpp", "eigen3/Eigen/Core", "nlohmann/json.hpp"]

# For libraries that no Debian package owns: where a folder above theirs may have it.
BESIDE_LIBRARY = {
    "libstarpu": ["share/doc/starpu/COPYING*", "share/doc/tegula/starpu/COPYING*"],
    "libcudart": ["EULA.txt", "LICENSE", "*/*cuda_runtime*/licenses/*"],
}


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True).stdout if shutil.which(command[0]) else ""


def of_debian(file: Path) -> list[Path]:
    # Debian 12 lists some of /usr/lib under /lib.
    owner = output_of("dpkg", "--search", "*" + str(file.resolve()).removeprefix("/usr")).partition(":")[0]
    notice = Path("/usr/share/doc", owner, "copyright")
    if not owner or not notice.exists():
        return []
    common = re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notice.read_text("utf-8"))
    return [notice, *filter(Path.exists, map(Path, common))]


def of_library(library: Path) -> list[Path]:
    patterns = [each for start, known in BESIDE_LIBRARY.items() if library.name.startswith(start) for each in known]
    beside = (file for folder in list(library.resolve().parents)[:4] for each in patterns for file in folder.glob(each))
    return list(beside) or of_debian(library)


def add_licences(contents: Path, built_module: Path) -> None:
    """To an unpacked wheel. The module as it was built still leads to the libraries' own files."""
    libraries = [Path(path) for path in re.findall(r"=> (.+) \(0x", output_of("ldd", built_module))]
    held = {re.sub(r"-[0-9a-f]{8}", "", file.name) for file in contents.glob("tegula.libs/*")}
    licences = {
        library.name: of_library(library)
        for library in libraries
        if library.resolve().name in held and not library.name.startswith("libtegula")
    }
    licences |= {header.partition("/")[0]: of_debian(Path("/usr/include", header)) for header in HEADERS}
    of_nanobind = importlib.metadata.files("nanobind") or []
    licences["nanobind"] = [Path(file.locate()) for file in of_nanobind if file.name == "LICENSE"]
    for name, files in licences.items():
        if not files:
            print(f"Found no licence for {name}; add it before you pass this wheel on.")
        for number, file in enumerate(dict.fromkeys(files)):
            folder = next(contents.glob("*.dist-info")) / "licenses" / name
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / f"{number}-{file.name}")
    # The LGPL asks for our changes.
    for folder in contents.glob("*.dist-info/licenses/libstarpu-*"):
        shutil.copytree("scripts/setup/starpu-patches", folder / "patches")
        shutil.copy("scripts/setup/starpu.sh", folder)
