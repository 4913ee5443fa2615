"""Running commands and servers, and waiting for things."""

import contextlib
import os
import signal
import socket
import subprocess
import time


class CommandError(Exception):
    """A command failed. The message holds all that it printed."""


def run(*command, stdin=None, env=None, cwd=None):
    """Run a command with `env` added to the environment, and return its standard output."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words,
        input=stdin or "",
        env=os.environ | (env or {}),
        cwd=cwd,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise CommandError(f"{words[0]} exited with {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


def wait_for(check, seconds=120, every=0.2):
    """Call `check` until it returns something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{check} gave {result!r} for {seconds} s")
        time.sleep(every)
    return result


def listening(port, host="127.0.0.1"):
    with socket.socket() as client:
        return client.connect_ex((host, port)) == 0


@contextlib.contextmanager
def serving(*command, log, ready, env=None):
    """Keep a server up, from when `ready()` is true; then end it and its children."""
    with log.open("ab") as output:
        process = subprocess.Popen(
            [str(word) for word in command],
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )

    def started():
        if process.poll() is not None:
            raise CommandError(f"{command[0]} exited:\n{log.read_text()[-4000:]}")
        return ready()

    try:
        wait_for(started)
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
