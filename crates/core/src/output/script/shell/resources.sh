# Resources other than CRDs.
# shellcheck shell=sh disable=SC2016,SC2034,SC2154

# Lists the objects of kind $3 that the template $2 gave in the manifest $1. Hooks count only with a fourth argument.
# Needs: objects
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
# Needs: one
owner_of_one() {
  one get --ignore-not-found --output='jsonpath=/{.metadata.annotations.meta\.helm\.sh/release-name}'
}

# Saves the live copy of this object.
# Needs: make_backup_folder one
save_one() {
  make_backup_folder
  echo --- >>"$backup/resources.yaml"
  one get --output=yaml >>"$backup/resources.yaml"
}

# Adds to this object what the template $1 picks from its live copy.
# Needs: one
carry_over() {
  one get --output="jsonpath=$1" >"$work/live.yaml"
  json=$(kubectl patch --local --filename="$work/one.json" --type=merge --patch-file="$work/live.yaml" --output='jsonpath={@}')
}

# Makes the live copy equal this object, in the way that the release is written. A merge would leave old fields.
# Needs: one save_one carry_over
rewrite_one() {
  save_one
  if [ -n "$server_side" ]; then
    one apply --server-side --force-conflicts --field-manager=helm
  else
    carry_over 'metadata:
      finalizers: {.metadata.finalizers}
      ownerReferences: {.metadata.ownerReferences}'
    one replace --field-manager=helm
  fi
}

# Hands this object to the release.
# Needs: one
adopt_one() {
  one label --overwrite app.kubernetes.io/managed-by=Helm
  one annotate --overwrite helm.sh/resource-policy=keep "meta.helm.sh/release-name=$RELEASE" "meta.helm.sh/release-namespace=$NAMESPACE"
}

# Stops Helm from deleting what the template $2 gives in the manifest $1.
# Needs: select_objects one owner_of_one
keep_resources() {
  select_objects "$work/$1" "$2" "$3" hooks
  while IFS='|' read -r _ _ namespace _ json; do
    owner=$(owner_of_one)
    [ -z "$owner" ] || one annotate --overwrite helm.sh/resource-policy=keep ${no_prune:+"$no_prune"}
  done <"$work/selected"
}

# Hands what the template $1 gives to the release. Helm would only merge into it, so $3 rewrites it first.
# Needs: select_objects owner_of_one rewrite_one adopt_one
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
# Needs: helm_get select_objects one owner_of_one
remake_hooks() {
  [ -f "$work/history" ] || return 0 # Argo CD makes no release, and does not do this.
  helm_get hooks >"$work/hooks.yaml"
  select_objects "$work/hooks.yaml" "$1" "$2" hooks
  while IFS='|' read -r _ _ namespace hooks json; do
    case $json in *hook-succeeded*) continue ;; esac
    owner=$(owner_of_one)
    case $owner:$hooks in :*pre-upgrade*) one create --field-manager=helm ;; esac
  done <"$work/selected"
}

# Gives the hooks of the template $1 their old content, and takes them out of the release.
# Needs: helm_get select_objects one owner_of_one rewrite_one
restore_hooks() {
  helm_get hooks --revision="$REVISION" >"$work/hooks.yaml"
  select_objects "$work/hooks.yaml" "$1" "$2" hooks
  while IFS='|' read -r _ _ namespace _ json; do
    owner=$(owner_of_one)
    [ "$owner" = "/$RELEASE" ] || continue
    rewrite_one
    one annotate meta.helm.sh/release-name- meta.helm.sh/release-namespace-
  done <"$work/selected"
}

# Notes which objects of the template $1 the server refuses to update. $3 is how to delete them.
# Needs: fail select_objects one owner_of_one carry_over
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
# Needs: one save_one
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
# Needs: fail objects helm_get one owner_of_one rewrite_one adopt_one
take_back() {
  step=$work/step/charts/content # Helm stores a subchart's output, and not also its files.
  mkdir -p "$step/templates"
  helm_get manifest >"$step/manifest"
  helm_get manifest --revision="$REVISION" >"$work/target.yaml"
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

# Stops with the other arguments as the reason, if your values render an object of the kind $2 from the template $1.
# Needs: fail select_objects
refuse_if_rendered() {
  select_objects "$work/chart.yaml" "$1" "$2" hooks
  shift 2
  [ ! -s "$work/selected" ] || fail "$@" 'Nothing was changed.'
}
