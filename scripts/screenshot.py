#!/usr/bin/env python3
"""Prints the README's picture: what crdlint says in the repository of demo.sh, as SVG.

    scripts/screenshot.py target/debug/crdlint >docs/report.svg
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.sax.saxutils import escape

BACKGROUND = "#14171c"
FOREGROUND = "#d5d9e0"
# By the parameter of the terminal's escape sequence.
COLOURS = {"31": "#ff7b72", "32": "#7ee787", "33": "#e3b341", "36": "#79c0ff"}
FONTS = "ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace"
FONT_SIZE = 13
CELL_WIDTH = 7.9
LINE_HEIGHT = 18
MARGIN = 16
STYLE = re.compile(r"\x1b\[(\d+)m")


def report(binary: Path) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        demo = Path(scratch, "demo")
        subprocess.run([Path(__file__).with_name("demo.sh"), demo], check=True)
        command = [str(binary.resolve()), "--color=always", "--format=text"]
        ran = subprocess.run(command, cwd=demo, stdout=subprocess.PIPE, text=True, check=False)
    if ran.returncode != 1:
        sys.exit(f"crdlint should fail the demo with exit code 1, and gave {ran.returncode}")
    return ran.stdout


def spans(line: str) -> str:
    """One line of the terminal. No style reaches past the end of a line."""
    markup = ""
    colour = FOREGROUND
    weight = "normal"
    for index, part in enumerate(STYLE.split(line)):
        if index % 2 == 0:
            if part:
                # Not every viewer keeps runs of plain spaces.
                text = escape(part).replace(" ", "\u00a0")
                markup += f'<tspan fill="{colour}" font-weight="{weight}">{text}</tspan>'
        elif part == "0":
            colour = FOREGROUND
            weight = "normal"
        elif part == "1":
            weight = "bold"
        else:
            colour = COLOURS.get(part, colour)
    return markup


def picture(lines: list[str]) -> str:
    columns = max(len(STYLE.sub("", line)) for line in lines)
    width = round(columns * CELL_WIDTH) + 2 * MARGIN
    height = len(lines) * LINE_HEIGHT + 2 * MARGIN
    rows = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
        f' font-family="{FONTS}" font-size="{FONT_SIZE}">',
        f'<rect width="100%" height="100%" rx="8" fill="{BACKGROUND}"/>',
    ]
    for number, line in enumerate(lines):
        if line:
            rows.append(f'<text x="{MARGIN}" y="{MARGIN + FONT_SIZE + number * LINE_HEIGHT}">{spans(line)}</text>')
    return "\n".join([*rows, "</svg>\n"])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.stdout.buffer.write(picture(["$ crdlint", *report(Path(sys.argv[1])).splitlines()]).encode())
