# Reading the release, and rendering the chart for it.
# shellcheck shell=sh disable=SC2016,SC2034,SC2154

# Runs `helm get $1` on the release.
helm_get() {
  part=$1
  shift
  helm get "$part" "$RELEASE" --namespace="${STORAGE_NAMESPACE:-$NAMESPACE}" "$@"
}

# Lists the revisions as NUMBER STATUS CHART, and sets `server_side` if Helm writes this release with server-side apply.
# Needs: helm_get
read_history() {
  helm history "$RELEASE" --namespace="${STORAGE_NAMESPACE:-$NAMESPACE}" --max=1000 --output=yaml >"$work/history.yaml"
  awk '/^[- ] chart: / { chart = $NF } /^[- ] revision: / { number = $NF } /^[- ] status: / { print number, $NF, chart }' \
    "$work/history.yaml" >"$work/history"
  helm_get metadata >"$work/metadata"
  server_side=$(sed -n '/^APPLY_METHOD: server-side/p' "$work/metadata")
}

# Stops if Helm would refuse to touch the release.
# Needs: fail
check_not_pending() {
  sed -n '$p' "$work/history" >"$work/last"
  read -r number status _ <"$work/last"
  case $status in
    uninstalled) fail "$RELEASE is uninstalled, so there is nothing to upgrade. Nothing was changed." ;;
    pending* | uninstalling) fail "$RELEASE is $status, and Helm would refuse to go on. Nothing was changed." \
      'Wait for the Helm that is at work on it. If that was killed, drop its record, and run this again:' \
      "  kubectl delete secret sh.helm.release.v1.$RELEASE.v$number --namespace=${STORAGE_NAMESPACE:-$NAMESPACE}" ;;
  esac
}

# Reads the values and the manifest that Helm upgrades from: those of the deployed revision, or if none is, of the last.
# Needs: helm_get read_history check_not_pending
read_release() {
  read_history
  check_not_pending
  number=$(awk '$2 == "deployed" { deployed = $1 } { last = $1 } END { print deployed ? deployed : last }' "$work/history")
  helm_get values --revision="$number" --output=yaml >"$work/values.yaml"
  helm_get manifest --revision="$number" >"$work/installed.yaml"
  is_upgrade=true
}

# Goes on with no release.
read_no_release() {
  echo '{}' >"$work/values.yaml"
  : >"$work/installed.yaml"
  server_side='' is_upgrade=false
}

# Reads the release if an earlier run has installed it.
# Needs: read_release read_no_release
read_release_if_any() {
  found=$(helm list --short --deployed --failed --pending --uninstalling --max=10000)
  if printf '%s\n' "$found" | grep -Fqx -- "$RELEASE"; then
    read_release
  else
    read_no_release
    case ${helm_version#v} in 3.*) ;; *) server_side=yes ;; esac
  fi
}

# Reads the release of Flux, which may be stored in another namespace. Argo CD makes none, so its values are arguments.
# Needs: fail read_release read_no_release
read_controller_release() {
  places=${STORAGE_NAMESPACE:-"$NAMESPACE $(kubectl get secrets --all-namespaces --selector="owner=helm,name=$RELEASE" \
    --output='jsonpath={range .items[*]}{.metadata.namespace}{"\n"}{end}' 2>/dev/null | sort -u)"}
  for place in $places; do
    helm get metadata "$RELEASE" --namespace="$place" >"$work/metadata" 2>"$work/said" || {
      grep -q 'release: not found' "$work/said" && continue
      fail "$(cat "$work/said")"
    }
    grep -Fqx "NAMESPACE: $NAMESPACE" "$work/metadata" || continue
    STORAGE_NAMESPACE=$place
    echo "Using the values of the release $RELEASE, which is stored in $place."
    read_release
    return 0
  done
  [ $# -gt 0 ] || fail "Found no Helm release $RELEASE for the namespace $NAMESPACE. Nothing was changed." \
    'Under Flux, set RELEASE to the name that it gives the release, and STORAGE_NAMESPACE to where it stores it.' \
    'Argo CD stores no values, so pass yours with --values. --values=/dev/null stands for the defaults.'
  echo "Found no Helm release $RELEASE, so only the values that you passed count."
  read_no_release
}

# Reads the revision to go back to: REVISION, or the newest one of the chart $1 with this version.
# Needs: fail helm_get read_history VERSION
read_revision() {
  read_history
  [ -n "${REVISION:-}" ] || REVISION=$(name=$1 version=${VERSION#v} awk '$2 ~ /^(deployed|superseded)$/ &&
    ($3 == ENVIRON["name"] "-" ENVIRON["version"] || $3 == ENVIRON["name"] "-v" ENVIRON["version"]) { found = $1 }
    END { print found }' "$work/history")
  [ -n "$REVISION" ] || fail "No revision of $RELEASE has version $VERSION. Set REVISION."
  helm_get values --revision="$REVISION" --output=yaml >"$work/values.yaml"
  # Unlike an upgrade, a rollback starts from the last revision, even if that failed.
  helm_get manifest >"$work/installed.yaml"
}

# Puts each CRD of the manifest $1 into a file of its own in the folder $2.
# Needs: objects
split_crds() {
  mkdir -p "$2"
  objects "$1" >"$2.list"
  folder=$2 awk -F'|' '$1 == "CustomResourceDefinition" && $2 ~ /^[a-z0-9][-.a-z0-9]*$/ {
    file = ENVIRON["folder"] "/" $2; sub(/^[^{]*/, ""); print > file; close(file) }' "$2.list"
}

# Prints the chart as this cluster would get it. The API groups in $1 are hidden from it.
# Needs: CHART VERSION
render() {
  kubectl api-versions >"$work/apis"
  apis=$(hidden=" $1 " awk -F/ '!index(ENVIRON["hidden"], " " $1 " ") { printf "%s,", $0 }' "$work/apis")
  shift
  helm template "$RELEASE" "$CHART" --version="$VERSION" --values="$work/values.yaml" "$@" \
    --kube-version="$server" --api-versions="${apis}apiextensions.k8s.io/v1/CustomResourceDefinition"
}

# Renders all that a fresh install would create, crds/ and hooks too.
# Needs: split_crds render
render_all() {
  render "$@" --include-crds >"$work/chart.yaml"
  split_crds "$work/chart.yaml" "$work/crds"
}

# Takes the CRDs of the manifest $1 for the ones that Helm itself will write.
# Needs: split_crds
take_templated() {
  split_crds "$1" "$work/templated"
  mkdir -p "$work/crds"
  cp -R "$work/templated/." "$work/crds"
}

# Renders the manifest that the release will have.
# Needs: render take_templated
render_manifest() {
  render '' "$@" --no-hooks --is-upgrade="$is_upgrade" >"$work/manifest.yaml"
  take_templated "$work/manifest.yaml"
}

# Reads the manifest that a rollback brings back.
# Needs: helm_get take_templated
read_old_manifest() {
  helm_get manifest --revision="$REVISION" >"$work/chart.yaml"
  take_templated "$work/chart.yaml"
}

# Helm 3 fails on a hook CRD that exists, and can only skip all hooks of the operation $1 or none.
# Needs: fail
choose_hooks() {
  no_hooks=''
  operation=$1 awk -F'|' '$4 ~ ENVIRON["operation"] { print $1 }' "$work/crds.list" >"$work/hooks"
  grep -qx CustomResourceDefinition "$work/hooks" || return 0
  grep -qvx CustomResourceDefinition "$work/hooks" || { no_hooks=--no-hooks; return 0; }
  case ${helm_version#v} in
    3.*) fail "Helm 3 fails on this chart's CRD hooks, and --no-hooks would skip its other hooks too." "Use Helm 4. Nothing was changed." ;;
  esac
}
