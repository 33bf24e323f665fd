#!/bin/sh
# Makes the repository in which the examples of the docs run: a chart with two releases, and a branch that edits its CRD.
set -eu

[ $# = 1 ] || { echo "usage: $0 NEW_FOLDER" >&2 && exit 2; }
example=$(cd "$(dirname "$0")/../fixtures/example" && pwd)
mkdir "$1"
cd "$1"

demo_git() {
  git -c user.name=Demo -c user.email=demo@example.com -c commit.gpgSign=false -c tag.gpgSign=false "$@"
}

commit() {
  demo_git add --all
  demo_git commit --quiet --no-verify --message "$1"
}

chart=charts/widgets
demo_git init --quiet --initial-branch=main
mkdir -p $chart/crds
printf '# widgets\n\n    helm install widgets acme/widgets\n' >$chart/README.md

sed 's/1\.4\.2/1.4.1/' "$example/old/Chart.yaml" >$chart/Chart.yaml
sed 's/maximum: 10/maximum: 20/' "$example/old/crds/widgets.yaml" >$chart/crds/widgets.yaml
commit 'Release 1.4.1'
demo_git tag widgets-1.4.1

cp -R "$example/old/." $chart
commit 'Release 1.4.2'
demo_git tag widgets-1.4.2

demo_git switch --quiet --create feature
cp -R "$example/new/." $chart
commit 'Add a colour, and allow fewer replicas'
