# The shell functions that scripts are put together from. A script gets only those that it calls.
# Blank lines separate them, so none has a blank line inside.
# shellcheck shell=sh disable=SC2154

# Stops with a message.
fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

# Prints each object of a manifest as one line: KIND|NAME|NAMESPACE|HOOKS|JSON.
objects() {
  sed -n '/^---/,$p' "$1" >"$work/manifest"
  grep -q '^[^#-]' "$work/manifest" || return 0
  kubectl patch --local --filename="$work/manifest" --type=merge --patch='{}' \
    --output='jsonpath={.kind}|{.metadata.name}|{.metadata.namespace}|{.metadata.annotations.helm\.sh/hook}|{@}{"\n"}'
}

# Puts each CRD of the manifest $1 into a file of its own in the folder $2.
split_crds() {
  mkdir "$2"
  objects "$1" >"$2.list"
  folder=$2 awk -F'|' '$1 == "CustomResourceDefinition" && $2 !~ /\// {
    file = ENVIRON["folder"] "/" $2; sub(/^[^{]*/, ""); print > file; close(file) }' "$2.list"
}

# Whether your values switch a CRD on.
rendered() {
  [ -f "$work/crds/$1" ]
}

# Whether the cluster has a CRD.
installed() {
  found=$(kubectl get crd "$1" --ignore-not-found --output=name) || exit 1
  [ -n "$found" ]
}

# Applies a CRD. Server-side, since CRDs can be too large otherwise, and under Helm's name, so that Helm 4 sees no conflict.
apply() {
  rendered "$1" || { echo "Skipping $1: your values switch it off."; return 0; }
  kubectl apply --server-side --force-conflicts --field-manager=helm --filename="$work/crds/$1" --dry-run="${2:-none}"
}

# Saves a CRD, and with a second argument its objects.
save() {
  installed "$1" || return 0
  [ -n "${backup:-}" ] || { backup=$(mktemp -d "$PWD/crd-backup.XXXXXX") && echo "Saving to $backup"; }
  kubectl get crd "$1" --output=yaml >"$backup/$1.crd.yaml"
  [ $# -eq 1 ] || kubectl get "$1" --all-namespaces --output=yaml >"$backup/$1.objects.yaml"
}

# Changes the rendered copy of a CRD.
amend() {
  rendered "$1" || return 0
  kubectl patch --local --filename="$work/crds/$1" --type="$2" --patch-file=/dev/stdin --output=json >"$work/amended"
  mv "$work/amended" "$work/crds/$1"
}

# Removes from a CRD what server-side apply leaves behind.
unset_fields() {
  rendered "$1" && installed "$1" || return 0
  kubectl patch crd "$1" --type=merge --patch="$2"
}

# Tries a CRD as a replacement, since apply cannot remove a webhook.
try_replacing() {
  rendered "$1" && installed "$1" || return 0
  kubectl replace --filename="$work/crds/$1" --dry-run=server
}

# Waits until a CRD is served.
await() {
  rendered "$1" || return 0
  kubectl wait --for=condition=Established --timeout=60s "crd/$1"
}

# Stops if a CRD belongs to another release.
check_owner() {
  [ -f "$work/templated/$1" ] || return 0
  owner=$(kubectl get crd "$1" --ignore-not-found \
    --output='jsonpath={.metadata.annotations.meta\.helm\.sh/release-namespace}/{.metadata.annotations.meta\.helm\.sh/release-name}')
  case $owner in '' | / | "$NAMESPACE/$RELEASE") ;; *) fail "$1 belongs to the release $owner. Nothing was changed." ;; esac
}

# Hands a CRD to the release, if your values make it a template.
adopt() {
  [ -f "$work/templated/$1" ] && installed "$1" || return 0
  kubectl label crd "$1" --overwrite app.kubernetes.io/managed-by=Helm
  kubectl annotate crd "$1" --overwrite "meta.helm.sh/release-name=$RELEASE" "meta.helm.sh/release-namespace=$NAMESPACE"
}

# Stops Helm from deleting a CRD, and with it every object of its kind.
keep() {
  installed "$1" || return 0
  kubectl annotate crd "$1" --overwrite "$keep" ${no_prune:+"$no_prune"}
}

# Adds the versions that only the cluster's CRD has to the rendered one, so that objects can be moved out of them.
bridge() {
  rendered "$1" && installed "$1" || return 0
  cp "$work/crds/$1" "$work/$1.final"
  wanted=$(kubectl patch --local --filename="$work/crds/$1" --type=merge --patch='{}' --output='jsonpath={.spec.versions[*].name}')
  live=$(kubectl get crd "$1" --output='jsonpath={.spec.versions[*].name}')
  for version in $live; do
    case " $wanted " in *" $version "*) continue ;; esac
    entry=$(kubectl get crd "$1" --output="jsonpath={.spec.versions[?(@.name==\"$version\")]}")
    printf '[{"op":"add","path":"/spec/versions/0","value":%s},{"op":"add","path":"/spec/versions/0/storage","value":false}]' \
      "$entry" | amend "$1" json
  done
}

# Makes $2 the storage version of the cluster's CRD, whose conversion stays as it is.
store_as() {
  rendered "$1" && installed "$1" || return 0
  live=$(kubectl get crd "$1" --output='jsonpath={.spec.versions[*].name}')
  case " $live " in *" $2 "*) ;; *) fail "The cluster's $1 lacks $2. Install a release that has it first." ;; esac
  changes='' index=0
  for version in $live; do
    [ "$version" = "$2" ] && storage=true || storage=false
    changes="$changes,{\"op\":\"add\",\"path\":\"/spec/versions/$index/storage\",\"value\":$storage}"
    index=$((index + 1))
  done
  kubectl patch crd "$1" --type=json --patch="[${changes#,}]" --dry-run="${3:-none}"
}

# Stores every object as $2, which has to be the storage version, and then says so in status.storedVersions.
migrate() {
  rendered "$1" || return 0
  stored=$(kubectl get crd "$1" --ignore-not-found --output='jsonpath={.status.storedVersions[*]}')
  [ -n "$stored" ] && [ "$stored" != "$2" ] || return 0
  storage=$(kubectl get crd "$1" --output='jsonpath={.spec.versions[?(@.storage==true)].name}')
  [ "$storage" = "$2" ] || fail "$1 is stored as $storage, and this script expects $2."
  sleep 5 # Until every API server has seen the new storage version.
  kubectl api-resources --api-group="${1#*.}" >/dev/null 2>&1 || : # Refreshes kubectl's cache of versions.
  kubectl get "${1%%.*}.$2.${1#*.}" --all-namespaces --output=json >"$work/stored.json"
  if grep -q '"uid":' "$work/stored.json"; then kubectl replace --validate=false --filename="$work/stored.json"; fi
  kubectl patch crd "$1" --subresource=status --type=merge --patch="{\"status\":{\"storedVersions\":[\"$2\"]}}"
}

# Applies a CRD without the versions that were bridged.
finish() {
  [ -f "$work/$1.final" ] || return 0
  mv "$work/$1.final" "$work/crds/$1"
  apply "$1"
}

# Lists the objects of kind $3 that the template $2 gave in the manifest $1. Hooks count only with a fourth argument.
select_objects() {
  source="# Source: $2" awk 'BEGIN { print "---" } last == "---" { on = ($0 == ENVIRON["source"]) } { last = $0 } on' \
    "$1" >"$work/part.yaml"
  objects "$work/part.yaml" >"$work/part"
  kind=$3 hooks=${4:-} awk -F'|' '$1 == ENVIRON["kind"] && ($4 == "" || ENVIRON["hooks"])' "$work/part" >"$work/selected"
}

# Runs kubectl on the object that a loop has just read. From a pipe, `kubectl get` would answer with a list.
one() {
  printf '%s\n' "$json" >"$work/one.json"
  kubectl "$@" --filename="$work/one.json" --namespace="${namespace:-$NAMESPACE}"
}

# Prints a slash and the release that this object belongs to, or nothing if the cluster lacks the object.
owner_of_one() {
  one get --ignore-not-found --output='jsonpath=/{.metadata.annotations.meta\.helm\.sh/release-name}'
}

# Hands this object to the release.
adopt_one() {
  one label --overwrite app.kubernetes.io/managed-by=Helm
  one annotate --overwrite "$keep" "meta.helm.sh/release-name=$RELEASE" "meta.helm.sh/release-namespace=$NAMESPACE"
}

# Stops Helm from deleting what the template $1 gave the installed release.
keep_resources() {
  select_objects "$work/installed.yaml" "$1" "$2"
  while IFS='|' read -r _ _ namespace _ json; do
    owner=$(owner_of_one)
    [ -z "$owner" ] || one annotate --overwrite "$keep" ${no_prune:+"$no_prune"}
  done <"$work/selected"
}

# Hands what the template $1 gives to the release. Helm would not update a custom resource here, so $3 applies it.
adopt_resources() {
  select_objects "$work/chart.yaml" "$1" "$2"
  while IFS='|' read -r _ _ namespace _ json; do
    owner=$(owner_of_one)
    [ "$owner" = / ] || continue
    [ $# -eq 2 ] || one apply --server-side --force-conflicts --field-manager=helm
    adopt_one
  done <"$work/selected"
}

# Gives the hooks of the template $1 their old content, and takes them out of the release.
restore_hooks() {
  helm get hooks "$RELEASE" --revision="$REVISION" >"$work/hooks.yaml"
  select_objects "$work/hooks.yaml" "$1" "$2" hooks
  while IFS='|' read -r _ _ namespace _ json; do
    owner=$(owner_of_one)
    [ "$owner" = "/$RELEASE" ] || continue
    one apply --server-side --force-conflicts --field-manager=helm
    one annotate meta.helm.sh/release-name- meta.helm.sh/release-namespace-
  done <"$work/selected"
}

# Deletes what the template $1 gives, if the server refuses to update it. Helm then creates it again.
recreate() {
  select_objects "$work/chart.yaml" "$1" "$2"
  while IFS='|' read -r kind name namespace _ json; do
    one apply --server-side --force-conflicts --dry-run=server >/dev/null 2>"$work/refusal" && continue
    grep -Eq 'immutable|cannot change roleRef|may not change once set|updates to statefulset spec' "$work/refusal" ||
      fail "$(cat "$work/refusal")"
    policy=$(one get --output='jsonpath={.spec.persistentVolumeClaimRetentionPolicy.whenDeleted}')
    [ "$3" = orphan ] || [ "$policy" != Delete ] || fail "Deleting $kind/$name would delete its volumes, so this script stops."
    [ "$3" = orphan ] && effect='its pods keep running' || effect='it is down until Helm has run'
    echo "Recreating $kind/$name, since an immutable field changes: $effect."
    one delete --cascade="$3"
  done <"$work/selected"
}

# Helm 3 cannot roll back to a resource that left the release and is still in the cluster. So this adds a revision
# that changes nothing: the present manifest, and only the name of each such resource.
take_back() {
  helm get manifest "$RELEASE" >"$work/present.yaml"
  helm get manifest "$RELEASE" --revision="$REVISION" >"$work/target.yaml"
  objects "$work/present.yaml" >"$work/present"
  objects "$work/target.yaml" >"$work/target"
  own=$NAMESPACE awk -F'|' '{ id = $1 FS $2 FS ($3 == "" ? ENVIRON["own"] : $3) }
    FILENAME == ARGV[1] { listed[id] } !(id in listed)' "$work/present" "$work/target" >"$work/selected"
  returning=''
  while IFS='|' read -r kind name namespace _ json; do
    api=$(one get --output='jsonpath={.apiVersion}' 2>/dev/null) || continue
    case $(helm version --short) in
      v3.*) returning=yes ;;
      v4.0.[0-4]* | v4.1.*) fail "This Helm cannot roll back to the kept $kind/$name. Use Helm 3, or 4.2 or later." ;;
      *) return 0 ;;
    esac
    owner=$(owner_of_one)
    [ "$owner" != / ] || adopt_one
    printf '\n---\n{"apiVersion":"%s","kind":"%s","metadata":{"name":"%s","namespace":"%s"}}\n' \
      "$api" "$kind" "$name" "$namespace" >>"$work/present.yaml"
  done <"$work/selected"
  [ -n "$returning" ] || return 0
  mkdir "$work/step"
  echo '{"apiVersion":"v2","name":"rollback-step","version":"0.0.0"}' >"$work/step/Chart.yaml"
  helm upgrade "$RELEASE" "$work/step" --history-max=0 --disable-openapi-validation \
    --post-renderer=cat --post-renderer-args="$work/present.yaml"
}

# Helm 3 fails on a hook CRD that exists, and can only skip all hooks of the operation $1 or none.
choose_hooks() {
  no_hooks=''
  operation=$1 awk -F'|' '$4 ~ ENVIRON["operation"] { print $1 }' "$work/crds.list" >"$work/hooks"
  grep -qx CustomResourceDefinition "$work/hooks" || return 0
  grep -qvx CustomResourceDefinition "$work/hooks" || { no_hooks=--no-hooks; return 0; }
  case $(helm version --short) in
    v3*) fail "Helm 3 fails on this chart's CRD hooks, and --no-hooks would skip its other hooks too." "Use Helm 4. Nothing was changed." ;;
  esac
}
