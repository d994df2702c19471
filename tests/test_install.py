import functools
import http.server
import os
import subprocess
import sys
import threading
import zipfile

from lazyfeat.files import ROOT
from lazyfeat.runs.stamps import package_stamp
from lazyfeat_build import sources
from lazyfeat_build.errors import BOOK_MODULES


def python(code, cwd=None):
    return subprocess.run(
        [sys.executable, "-c", code], cwd=cwd, capture_output=True, text=True, check=False
    )


def test_import_is_light():
    heavy = ["torch", "sklearn", "pandas", *BOOK_MODULES]
    assert (
        python(f"import sys, lazyfeat; print([m for m in {heavy} if m in sys.modules])").stdout
        == "[]\n"
    )


def test_without_the_toolchain_the_command_says_how_to_get_it():
    result = python(
        f"import sys; sys.modules.update(dict.fromkeys({BOOK_MODULES}))\n"
        "from lazyfeat_build.cli import app; app(['build'])"
    )
    assert result.returncode == 1
    assert 'pip install ".[book]"' in result.stderr
    assert "Traceback" not in result.stderr


def test_a_wheel_carries_the_book(tmp_path):
    from hatchling.builders.wheel import WheelBuilder

    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    result = python(
        "import lazyfeat; from lazyfeat_build import sources as s\n"
        "from lazyfeat.files import IN_CHECKOUT\n"
        "from lazyfeat.runs.stamps import package_stamp\n"
        f"assert package_stamp() == {package_stamp()!r}\n"
        "print(IN_CHECKOUT, len(s.chapter_names()), lazyfeat.load_images('fashion').embedded)\n"
        "s.check_parameters('02_problem', {})\n"
        "assert len(lazyfeat.published_runs('04')['learn_constant']) > 100",
        cwd=tmp_path / "site",
    )
    assert (result.returncode, result.stdout) == (0, f"False {len(sources.chapter_names())} True\n")


def test_the_cpu_build_of_torch_comes_from_its_own_index_if_that_answers(tmp_path):
    lock = (ROOT / "requirements.lock").read_text()
    version = lock.partition("\ntorch==")[2].split()[0] + "+cpu"
    (tmp_path / "cpu" / "torch").mkdir(parents=True)
    with zipfile.ZipFile(tmp_path / f"cpu/torch/torch-{version}-py3-none-any.whl", "w") as wheel:
        info = f"torch-{version}.dist-info"
        wheel.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: torch\nVersion: {version}"
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr(f"{info}/RECORD", "")
    environment = {name: value for name, value in os.environ.items() if name[:4] != "PIP_"}
    environment |= {"PIP_CONFIG_FILE": os.devnull, "PIP_TARGET": str(tmp_path / "site")}
    environment |= {"NO_PROXY": "127.0.0.1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        code = f"from install import *; print(*map(install_cpu_build, ['{url}/down', '{url}/cpu']))"
        answers = subprocess.check_output(
            [sys.executable, "-c", code], cwd=ROOT / "tools", env=environment, text=True
        )
        server.shutdown()
    assert answers == "False True\n"
    assert (tmp_path / "site" / info).is_dir()
