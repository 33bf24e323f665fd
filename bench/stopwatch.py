"""The time and the peak memory of one command."""
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

Command = list[str | Path]

# A child's peak memory starts from its parent's, so each command is started by a new, small process.
STOPWATCH = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    mib: float

    def __str__(self) -> str:
        return f"{self.seconds * 1000:,.0f} ms, {self.cpu_seconds * 1000:,.0f} ms CPU, {self.mib:,.0f} MiB"


def once(command: Command, cwd: Path | None) -> Cost:
    line = subprocess.check_output([sys.executable, "-IS", "-c", STOPWATCH, *command], cwd=cwd, text=True)
    seconds, cpu_seconds, peak, code = line.split()
    if code not in ("0", "1") or (code == "1" and command[0] == "helm"):
        sys.exit(f"exit code {code} from {command}")
    return Cost(float(seconds), float(cpu_seconds), int(peak) / (2**20 if sys.platform == "darwin" else 2**10))
