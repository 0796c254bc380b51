"""The cheap form of `python -m benchmarks.install`: the dependencies are this environment's."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from zipfile import ZipFile

import pytest
from hatchling.builders.wheel import WheelBuilder

CHECKOUT = Path(__file__).parents[1]
PACKAGES = ("gripewatch", "migrations", "models", "producers", "workers")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    (built,) = WheelBuilder(str(CHECKOUT)).build(directory=str(tmp_path_factory.mktemp("wheel")), versions=["standard"])
    return built


def test_the_wheel_holds_every_file_of_the_packages_and_no_other(wheel):
    files = (path for package in PACKAGES for path in (CHECKOUT / package).rglob("*") if path.is_file())
    with ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert held == {str(path.relative_to(CHECKOUT)) for path in files if "__pycache__" not in path.parts}


def test_it_migrates_and_scores_away_from_the_checkout_beside_a_users_own_packages(wheel, servers, tmp_path):
    environment, project = tmp_path / "an environment", tmp_path / "my project"
    venv.create(environment, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin" / "python"]
    subprocess.run([*pip, "install", "--quiet", "--no-deps", "--no-index", "--no-compile", wheel], check=True)
    # A folder named in this way lends its packages, but not its own links, such as the one to the checkout.
    (next(environment.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    for package in PACKAGES:
        (project / package).mkdir(parents=True)
        (project / package / "__init__.py").write_text("raise SystemExit('imported from the current folder')")
    (project / "reviews.jsonl").write_text('{"text": "I cannot sign in, my password is refused", "rating": 1}')
    (project / "features.yaml").write_text("features: [{name: login, definition: signing in and passwords}]")

    def run(program, *arguments):
        env = os.environ | {"GRIPEWATCH_HOME": str(servers.home), "PYTHONPATH": ""}
        return subprocess.check_output([environment / "bin" / program, *arguments], cwd=project, env=env, text=True)

    everything = "import workers.tasks as t, gripewatch.web.app as web; web.create_app('token'); print(t.__file__)"
    assert run("python", "-P", "-c", everything).startswith(str(environment))
    run("gripewatch", "migrate")
    scored = run("gripewatch", "score", "reviews.jsonl", "--features", "features.yaml")
    assert json.loads(scored)["complaints"] == ["login"]
