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

# Sets `backup` to a new folder, once.
make_backup_folder() {
  [ -n "${backup:-}" ] || { backup=$(mktemp -d "$PWD/crd-backup.XXXXXX") && echo "Saving to $backup"; }
}

# Saves a CRD, and with a second argument its objects.
save() {
  installed "$1" || return 0
  make_backup_folder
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
  source="# Source: $2" awk '/^---/ { on = 0 } $0 == ENVIRON["source"] { on = 1; print "---" } on' "$1" >"$work/part.yaml"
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

# Saves the live copy of this object.
save_one() {
  make_backup_folder
  echo --- >>"$backup/resources.yaml"
  one get --output=yaml >>"$backup/resources.yaml"
}

# Adds to this object what the template $1 picks from its live copy.
carry_over() {
  one get --output="jsonpath=$1" >"$work/live.yaml"
  json=$(kubectl patch --local --filename="$work/one.json" --type=merge --patch-file="$work/live.yaml" --output='jsonpath={@}')
}

# Makes the live copy equal this object, in the way that the release is written. A merge would leave old fields.
rewrite_one() {
  save_one
  if helm get metadata "$RELEASE" 2>/dev/null | grep -q '^APPLY_METHOD: server-side'; then
    one apply --server-side --force-conflicts --field-manager=helm
  else
    carry_over 'metadata:
      finalizers: {.metadata.finalizers}
      ownerReferences: {.metadata.ownerReferences}'
    one replace --field-manager=helm
  fi
}

# Hands this object to the release.
adopt_one() {
  one label --overwrite app.kubernetes.io/managed-by=Helm
  one annotate --overwrite "$keep" "meta.helm.sh/release-name=$RELEASE" "meta.helm.sh/release-namespace=$NAMESPACE"
}

# Stops Helm from deleting what the template $2 gives in the manifest $1.
keep_resources() {
  select_objects "$work/$1" "$2" "$3" hooks
  while IFS='|' read -r _ _ namespace _ json; do
    owner=$(owner_of_one)
    [ -z "$owner" ] || one annotate --overwrite "$keep" ${no_prune:+"$no_prune"}
  done <"$work/selected"
}

# Hands what the template $1 gives to the release. Helm would only merge into it, so $3 rewrites it first.
adopt_resources() {
  select_objects "$work/chart.yaml" "$1" "$2"
  while IFS='|' read -r _ _ namespace _ json; do
    owner=$(owner_of_one)
    [ "$owner" = / ] || continue
    [ $# -eq 2 ] || rewrite_one
    adopt_one
  done <"$work/selected"
}

# Creates the hooks of the template $1 that Helm ran, and then deleted because the last release had them as resources.
remake_hooks() {
  helm status "$RELEASE" >/dev/null 2>&1 || return 0 # Argo CD makes no release, and does not do this.
  helm get hooks "$RELEASE" >"$work/hooks.yaml"
  select_objects "$work/hooks.yaml" "$1" "$2" hooks
  while IFS='|' read -r _ _ namespace hooks json; do
    case $json in *hook-succeeded*) continue ;; esac
    owner=$(owner_of_one)
    case $owner:$hooks in :*pre-upgrade*) one create --field-manager=helm ;; esac
  done <"$work/selected"
}

# Gives the hooks of the template $1 their old content, and takes them out of the release.
restore_hooks() {
  helm get hooks "$RELEASE" --revision="$REVISION" >"$work/hooks.yaml"
  select_objects "$work/hooks.yaml" "$1" "$2" hooks
  while IFS='|' read -r _ _ namespace _ json; do
    owner=$(owner_of_one)
    [ "$owner" = "/$RELEASE" ] || continue
    rewrite_one
    one annotate meta.helm.sh/release-name- meta.helm.sh/release-namespace-
  done <"$work/selected"
}

# Notes which objects of the template $1 the server refuses to update. $3 is how to delete them.
find_refused() {
  select_objects "$work/chart.yaml" "$1" "$2"
  touch "$work/refused"
  while IFS='|' read -r kind name namespace _ json; do
    owner=$(owner_of_one)
    case $owner in / | "/$RELEASE") ;; *) continue ;; esac
    [ "$kind" != Job ] || carry_over 'spec:
      selector: {.spec.selector}
      template:
        metadata:
          labels:
            controller-uid: {.spec.template.metadata.labels.controller-uid}
            job-name: {.spec.template.metadata.labels.job-name}
            batch.kubernetes.io/controller-uid: {.spec.template.metadata.labels.batch\.kubernetes\.io/controller-uid}
            batch.kubernetes.io/job-name: {.spec.template.metadata.labels.batch\.kubernetes\.io/job-name}'
    one replace --dry-run=server >/dev/null 2>"$work/refusal" && continue
    grep -Eq 'immutable|cannot change roleRef|may not (be )?change|updates to ' "$work/refusal" || fail "$(cat "$work/refusal")"
    policy=$(one get --output='jsonpath={.spec.persistentVolumeClaimRetentionPolicy.whenDeleted}')
    [ "$3" = orphan ] || [ "$policy" != Delete ] || fail "Deleting $kind/$name would delete its volumes. Nothing was changed."
    printf '%s|%s|%s|%s|%s\n' "$kind" "$name" "$namespace" "$3" "$json" >>"$work/refused"
  done <"$work/selected"
}

# Deletes those objects. Helm then creates them again.
recreate() {
  while IFS='|' read -r kind name namespace cascade json; do
    [ "$cascade" = orphan ] && effect='its pods keep running' || effect='it is gone until Helm has run'
    echo "Recreating $kind/$name, since an immutable field changes: $effect."
    save_one
    one delete --cascade="$cascade"
  done <"$work/refused"
}

# Helm can fail to roll back to a resource that left the release and is still in the cluster. So this records a revision
# with the present manifest and the name of each such resource. An invalid hook stops Helm from applying any of it.
take_back() {
  step=$work/step/charts/content # Helm stores a subchart's output, and not also its files.
  mkdir -p "$step/templates"
  helm get manifest "$RELEASE" >"$step/manifest"
  helm get manifest "$RELEASE" --revision="$REVISION" >"$work/target.yaml"
  objects "$step/manifest" >"$work/present"
  objects "$work/target.yaml" >"$work/target"
  own=$NAMESPACE awk -F'|' '{ id = $1 FS $2 FS ($3 == "" ? ENVIRON["own"] : $3) }
    FILENAME == ARGV[1] { listed[id] } !(id in listed)' "$work/present" "$work/target" >"$work/selected"
  returning=''
  while IFS='|' read -r kind name namespace _ json; do
    api=$(one get --output='jsonpath={.apiVersion}' 2>/dev/null) || continue
    returning=yes
    hooks=$(one get --output='jsonpath={.metadata.annotations.helm\.sh/hook}')
    case $kind:$hooks in *: | CustomResourceDefinition:* | Job:* | Pod:* | PersistentVolume*) ;; *) rewrite_one ;; esac
    owner=$(owner_of_one)
    [ "$owner" != / ] || adopt_one
    printf '\n---\n{"apiVersion":"%s","kind":"%s","metadata":{"name":"%s","namespace":"%s"}}\n' \
      "$api" "$kind" "$name" "$namespace" >>"$step/manifest"
  done <"$work/selected"
  [ -n "$returning" ] || return 0
  echo '{"apiVersion":"v2","name":"rollback-step","version":"0.0.0"}' >"$work/step/Chart.yaml"
  echo '{"apiVersion":"v2","name":"content","version":"0.0.0"}' >"$step/Chart.yaml"
  echo '{{ .Files.Get "manifest" }}' >"$step/templates/all.yaml"
  echo '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"NOT_A_NAME","annotations":{"helm.sh/hook":"pre-upgrade"}}}' \
    >"$step/templates/stop.yaml"
  helm upgrade "$RELEASE" "$work/step" --history-max=0 --disable-openapi-validation >"$work/said" 2>&1 || :
  grep -q 'pre-upgrade hooks failed' "$work/said" || fail "$(cat "$work/said")"
  echo 'Recorded the revision rollback-step, which is marked as failed and changed nothing.'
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
