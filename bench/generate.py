"""Charts and repositories of a given size."""
import json
import os
import subprocess
from pathlib import Path

HEAD = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kind{number}s.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {{kind: Kind{number}, plural: kind{number}s}}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
"""
DESCRIPTION = "Generated CRDs are mostly descriptions, so this one has the length that is usual for a field."


def crd(number: int, fields: int, depth: int, changes: int, description: str = DESCRIPTION) -> str:
    """A CRD with `fields` fields at `depth` below the top. The first `changes` of them have a lower limit."""
    lines, indent = [], " " * 10
    for _ in range(depth):
        lines += [f"{indent}spec:", f"{indent}  type: object", f"{indent}  properties:"]
        indent += " " * 4
    for field in range(fields):
        lines += [f"{indent}field{field}:", f"{indent}  description: {description}", f"{indent}  type: string"]
        lines += [f"{indent}  maxLength: {10 if field < changes else 20}"]
    return HEAD.format(number=number) + "\n".join(lines) + "\n"


def chart(folder: Path, name: str, version: str, crds: list[str], home: str = "crds") -> Path:
    (folder / home).mkdir(parents=True, exist_ok=True)
    (folder / "Chart.yaml").write_text(f"apiVersion: v2\nname: {name}\nversion: {version}\n")
    label = "  labels:\n    release: {{ .Release.Name }}\n" if home == "templates" else ""
    for number, text in enumerate(crds):
        (folder / home / f"{number}.yaml").write_text(text.replace("metadata:\n", "metadata:\n" + label, 1))
    return folder


def pair(folder: Path, crds: int, fields: int, changes: int, depth: int = 1, home: str = "crds") -> list[Path]:
    """An old and a new chart, with `changes` breaking changes in each CRD."""
    return [
        chart(folder / side, "bench", version, [crd(number, fields, depth, changed) for number in range(crds)], home)
        for side, version, changed in (("old", "1.0.0", 0), ("new", "1.0.1", changes))
    ]


def many_crds(folder: Path, crds: int, fields: int) -> list[Path]:
    """An old and a new chart with one field renamed in each CRD. Short descriptions keep them within Helm's limit."""
    texts = [crd(number, fields, 1, 0, "A field.") for number in range(crds)]
    renamed = [text.replace("field0:", "renamed:") for text in texts]
    return [chart(folder / "old", "bench", "1.0.0", texts), chart(folder / "new", "bench", "1.0.1", renamed)]


def many_constraints(folder: Path, what: str, count: int) -> list[Path]:
    """An old and a new chart. Each of `count` CEL rules is tightened, or an enum of `count` values loses one."""

    def text(step: int) -> str:
        spec: dict[str, object] = {"type": "object"}
        if what == "rules":
            spec["properties"] = {f"f{at}": {"type": "integer"} for at in range(count)}
            spec["x-kubernetes-validations"] = [{"rule": f"!has(self.f{at}) || self.f{at} < {100 - step}"} for at in range(count)]
        else:
            spec["properties"] = {"code": {"type": "string", "enum": [f"e{at}" for at in range(step, count)]}}
        return HEAD.format(number=0) + f"          spec: {json.dumps(spec)}\n"

    return [chart(folder / side, "bench", f"1.0.{step}", [text(step)]) for step, side in enumerate(("old", "new"))]


def git(folder: Path, *arguments: str) -> None:
    alone = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, env=alone, check=True)


def release(folder: Path, tag: str) -> None:
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message", tag)
    git(folder, "tag", tag)


def many_charts(folder: Path, charts: int) -> Path:
    """A repository in which each chart was released by a commit of its own, and one has since changed."""
    folder.mkdir()
    git(folder, "init", "--quiet", "--initial-branch=main")
    for number in range(charts):
        chart(folder / f"charts/chart{number}", f"chart{number}", "1.0.0", [crd(number, 100, 1, 0)])
        release(folder, f"chart{number}-1.0.0")
    chart(folder / "charts/chart0", "chart0", "1.0.1", [crd(0, 100, 1, 1)])
    git(folder, "gc", "--quiet")
    return folder


def changed_charts(folder: Path, charts: int) -> Path:
    """A repository in which each chart has three releases, each a commit of its own, and every chart has since changed.

    The charts are at different versions, as in a real repository, so the next version of one is a tag of others.
    """
    folder.mkdir()
    git(folder, "init", "--quiet", "--initial-branch=main")
    for step in range(4):
        for number in range(charts):
            name, version = f"chart{number}", f"1.{number % 10 + step}.0"
            chart(folder / "charts" / name, name, version, [crd(number, 100, 1, step)])
            if step < 3:
                release(folder, f"{name}-{version}")
    git(folder, "gc", "--quiet")
    return folder


def many_releases(folder: Path, releases: int, every: int = 10, home: str = "crds") -> Path:
    """A repository with one chart, whose CRD changes once in `every` releases."""
    folder.mkdir()
    git(folder, "init", "--quiet", "--initial-branch=main")
    for number in range(releases):
        chart(folder / "charts/bench", "bench", f"1.0.{number}", [crd(0, 500, 1, number // every)], home)
        release(folder, f"bench-1.0.{number}")
    git(folder, "gc", "--quiet")
    return folder
