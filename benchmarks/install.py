"""Installs the last commit as users do, and runs the demo in each awkward place: `python -m benchmarks.install`.

It needs root, to make a throwaway account and network namespaces.
"""

import argparse
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from itertools import product
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
NOT_INHERITED = ("GRIPEWATCH_", "DATABASE_URL", "REDIS_URL", "PYTHON", "VIRTUAL_ENV", "XDG_", "HF_HOME", "HF_HUB_CACHE")
ONLY_LOOPBACK = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
LONGEST_SECONDS = 1200


@dataclass
class User:
    name: str
    home: Path

    def run(self, *command, offline=False, check=True, folder=None, **variables):
        """From a folder that has packages named as gripewatch's own."""
        account = pwd.getpwnam(self.name)
        become = ["setpriv", f"--reuid={account.pw_uid}", f"--regid={account.pw_gid}", "--clear-groups"]
        env = {name: value for name, value in os.environ.items() if not name.startswith(NOT_INHERITED)}
        env |= {"HOME": self.home, "USER": self.name, "LOGNAME": self.name, "PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
        done = subprocess.run(
            [*ONLY_LOOPBACK * offline, *become, *command],
            cwd=folder or self.home / "my project",
            env=env | variables,
            capture_output=True,
            text=True,
            timeout=LONGEST_SECONDS,
        )
        if check and done.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr[-3000:]}")
        return done


@contextmanager
def throwaway_account():
    name = f"gripewatch-{os.getpid()}"
    subprocess.run(["useradd", "--system", "--no-create-home", "--user-group", name], check=True)
    try:
        yield name
    finally:
        subprocess.run(["userdel", name], check=True)


def new_user(name, home):
    for package in "models", "workers", "producers", "migrations":
        (folder := home / "my project" / package).mkdir(parents=True)
        (folder / "__init__.py").write_text(f"raise SystemExit('{package} was imported from the current folder')")
    subprocess.run(["git", "clone", "--quiet", "--no-hardlinks", CHECKOUT, home / "a clone"], check=True)
    subprocess.run(["chown", "-R", f"{name}:", home], check=True)
    home.chmod(0o700)
    return User(name, home)


def install(user, python, environment, source):
    """Gives the program."""
    environment.mkdir()
    shutil.chown(environment, user.name)
    user.run(python, "-P", "-m", "venv", environment)
    pip, torch = environment / "bin" / "pip", f"torch=={version('torch').partition('+')[0]}"
    if user.run(pip, "install", "--no-deps", f"{torch}+cpu", check=False).returncode:
        user.run(pip, "install", "uv")
        cpu_build = "pip", "install", "--python", environment, "--torch-backend", "cpu", torch
        user.run(pip.with_name("uv"), *cpu_build, check=False)  # or else the next step brings the plain one
    clone = user.home / "a clone"
    if source == "wheel":
        user.run(pip, "wheel", "--no-deps", "--wheel-dir", user.home, clone)
    user.run(pip, "install", next(user.home.glob("*.whl")) if source == "wheel" else f"git+{clone.as_uri()}")
    return pip.with_name("gripewatch")


def demo_fault(user, program, offline, **variables):
    done = user.run(program, "demo", "--exit", offline=offline, check=False, **variables)
    if done.returncode or "complaints about login" not in done.stdout.partition("PAGE")[2]:
        return done.stderr[-3000:] or "no page"
    logs = {log.name: log.read_text() for log in user.home.glob(".local/share/gripewatch/demo/logs/*.log")}
    if not logs:
        return "it left no logs"
    signs = ("restarting it", "Retrying", "Traceback", "current folder")
    outputs = logs | {"standard error": done.stderr}
    return next((f"{name}: {text[-1500:]}" for name, text in outputs.items() if any(s in text for s in signs)), None)


def refusal_fault(user, program, expected, **variables):
    """With a download missing and no network, the demo must say which."""
    done = user.run(program, "demo", "--exit", offline=True, check=False, **variables)
    is_clear = done.returncode == 1 and expected in done.stderr and "Traceback" not in done.stderr
    return None if is_clear else f"exit status {done.returncode}: {done.stderr[-3000:]}"


def passes(case, find_fault, *arguments, **variables):
    started = time.monotonic()
    fault = find_fault(*arguments, **variables)
    print(f"{'FAILED' if fault else 'ok':6} {time.monotonic() - started:4.0f} s  {case}", flush=True)
    if fault:
        print(fault, flush=True)
    return not fault


def try_every_case(root, other, programs):
    wheel, empty = programs["wheel"], other.home / "empty cache"
    yield passes("no servers, no network", refusal_fault, other, wheel, "could not install Postgres")
    for (source, program), user, offline in product(programs.items(), (other, root), (False, True)):
        case = f"{source}, {'root' if user is root else 'not root'}, {'only loopback' if offline else 'online'}"
        yield passes(case, demo_fault, user, program, offline)
    awkward = {"folder": root.home, "HTTP_PROXY": "http://127.0.0.1:9"}
    yield passes("from a closed folder, with a proxy that is down", demo_fault, other, wheel, True, **awkward)
    yield passes("no model, no network", refusal_fault, other, wheel, "is not downloaded", HF_HOME=empty)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default="/usr/bin/python3.14", help="one that every user can run")
    python = parser.parse_args().python
    if os.geteuid():
        parser.error("run it as root")
    with tempfile.TemporaryDirectory(prefix="gripewatch install ") as scratch, throwaway_account() as account:
        (folder := Path(scratch)).chmod(0o755)
        root, other = new_user("root", folder / "root's home"), new_user(account, folder / "a user's home")
        programs = {
            "wheel": install(root, python, folder / "from a wheel", "wheel"),
            "git URL": install(other, python, folder / "from git", "git URL"),
        }
        results = list(try_every_case(root, other, programs))
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
