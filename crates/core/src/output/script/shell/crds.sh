# Reading and writing CRDs.
# shellcheck shell=sh disable=SC2016,SC2034,SC2154

# Whether your values switch a CRD on.
rendered() {
  [ -f "$work/crds/$1" ]
}

# Whether the cluster has a CRD.
installed() {
  found=$(kubectl get crd "$1" --ignore-not-found --output=name) || exit 1
  [ -n "$found" ]
}

# Runs the function $1 on each CRD that Helm itself will write.
each_templated() {
  for templated in "$work/templated"/*; do
    [ ! -f "$templated" ] || "$1" "${templated##*/}"
  done
}

# Changes the rendered copy of a CRD with the patch on standard input, which has the type $2.
amend() {
  kubectl patch --local --filename="$work/crds/$1" --type="$2" --patch-file=/dev/stdin --output=json >"$work/amended"
  mv "$work/amended" "$work/crds/$1"
}

# Prints on one line what the CRD in the file $1 has beside its schemas.
summarize() {
  [ -s "$1" ] || { echo; return 0; }
  kubectl patch --local --filename="$1" --type=merge --patch='{}' --output="jsonpath=$(printf '%s|' \
    '{.spec.versions[*].name}' '{.spec.versions[?(@.served==true)].name}' '{.spec.versions[?(@.storage==true)].name}' \
    '{.spec.conversion.strategy}' '{.spec.conversion.webhook.clientConfig.caBundle}' '{.status.storedVersions[*]}' \
    '{.metadata.annotations.meta\.helm\.sh/release-namespace}/{.metadata.annotations.meta\.helm\.sh/release-name}' \
    '{.metadata.annotations.helm\.sh/resource-policy}')"
  echo
}

# Sets the variables live_* from a CRD as the cluster had it at the start, and new_* from the chart's.
# Needs: summarize
load_crd() {
  state=$work/state/$1
  if [ ! -d "$state" ]; then
    mkdir -p "$state"
    kubectl get crd "$1" --ignore-not-found --output=json >"$state/live.json"
    summarize "$state/live.json" >"$state/live"
    summarize "$work/crds/$1" >"$state/new"
  fi
  IFS='|' read -r live_versions live_served live_storage live_strategy live_bundle live_stored live_owner live_policy _ <"$state/live"
  IFS='|' read -r new_versions new_served new_storage new_strategy new_bundle _ <"$state/new"
}

# Gives the rendered copy of the loaded CRD what applying it must not take from the live one.
# Needs: amend
carry_marks() {
  [ ! -f "$state/marked" ] || return 0
  : >"$state/marked"
  [ "$live_owner" != "$NAMESPACE/$RELEASE" ] || printf '{"metadata":{"labels":{"app.kubernetes.io/managed-by":"Helm"},
    "annotations":{"meta.helm.sh/release-name":"%s","meta.helm.sh/release-namespace":"%s"}}}' "$RELEASE" "$NAMESPACE" | amend "$1" merge
  [ ! -f "$work/templated/$1" ] || return 0
  [ "$live_policy" != 'keep' ] || echo '{"metadata":{"annotations":{"helm.sh/resource-policy":"keep"}}}' | amend "$1" merge
  # The server refuses a placeholder in place of a certificate, which in base64 starts with LS0t.
  case $new_strategy:$live_bundle:$new_bundle in
    *:LS0t*:LS0t*) ;;
    Webhook:LS0t*) printf '{"spec":{"conversion":{"webhook":{"clientConfig":{"caBundle":"%s"}}}}}' "$live_bundle" | amend "$1" merge ;;
  esac
}

# In a rollback, leaves a CRD that is wider than the old one, since going back would drop what was written since.
# Needs: rendered
leave_unless_asked() {
  [ "${RESTORE_CRDS:-}" != 1 ] || return 0
  mkdir -p "$work/left"
  ! rendered "$1" || mv "$work/crds/$1" "$work/left"
  echo "Leaving $1 as it is. RESTORE_CRDS=1 restores the old one."
}

# A CRD that was made as v1beta1 goes on keeping unknown fields unless it is told not to.
# Needs: rendered amend
start_pruning() {
  rendered "$1" || return 0
  echo '{"spec":{"preserveUnknownFields":false}}' | amend "$1" merge
}

# Stops if a CRD that is to enter the release belongs to another.
# Needs: fail load_crd
check_owner() {
  [ -f "$work/templated/$1" ] || return 0
  load_crd "$1"
  case $live_owner in '' | / | "$NAMESPACE/$RELEASE") ;; *) fail "$1 belongs to the release $live_owner. Nothing was changed." ;; esac
}

# Whether the loaded CRD has a conversion webhook, and the chart's has none.
drops_webhook() {
  [ "$live_strategy" = Webhook ] && [ "$new_strategy" != Webhook ]
}

# Applies a CRD. Server-side, since CRDs can be too large otherwise, and under Helm's name, so that Helm 4 sees no conflict.
send_crd() {
  file=$work/crds/$1
  shift
  kubectl apply --server-side --field-manager=helm --filename="$file" "$@"
}

# Takes a CRD away from the other field managers that wrote all of it. Helm 4 would conflict with them at its next change.
disown_others() {
  kubectl get crd "$1" --show-managed-fields --output='jsonpath={range .metadata.managedFields[*]}{@}{"\n"}{end}' >"$work/managers"
  grep -q '"manager":"helm","operation":"Apply"' "$work/managers" || return 0
  awk '/"manager":"helm","operation":"Apply"/ || !/"f:(group|versions|strategy)":/' "$work/managers" >"$work/remaining"
  ! cmp -s "$work/managers" "$work/remaining" || return 0
  printf '[{"op":"replace","path":"/metadata/managedFields","value":[%s]}]' "$(paste -s -d , "$work/remaining")" >"$work/patch"
  kubectl patch crd "$1" --type=json --patch-file="$work/patch" >/dev/null
}

# Brings the chart's CRD into the cluster.
# Needs: rendered load_crd drops_webhook send_crd disown_others
apply() {
  rendered "$1" || { echo "Skipping $1: your values switch it off."; return 0; }
  load_crd "$1"
  # Applying would leave the caBundle that an injector wrote, and the server refuses that without its webhook.
  ! drops_webhook || kubectl patch crd "$1" --type=merge --patch='{"spec":{"conversion":{"strategy":"None","webhook":null}}}'
  send_crd "$1" --force-conflicts
  disown_others "$1"
}

# Clears the way for Helm to update a CRD of the release, where others own a part of it.
# Needs: load_crd drops_webhook send_crd disown_others apply
clear_conflicts() {
  load_crd "$1"
  [ "$live_owner" = "$NAMESPACE/$RELEASE" ] || return 0
  if drops_webhook || { [ -n "$server_side" ] && ! send_crd "$1" --dry-run=server >/dev/null 2>&1; }; then
    apply "$1"
  elif [ -n "$server_side" ]; then
    disown_others "$1"
  fi
}

# Removes from a CRD what server-side apply leaves behind.
# Needs: rendered installed
unset_fields() {
  rendered "$1" && installed "$1" || return 0
  kubectl patch crd "$1" --type=merge --patch="$2"
}

# Waits until a CRD is served.
# Needs: rendered
await() {
  rendered "$1" || return 0
  kubectl wait --for=condition=Established --timeout=60s "crd/$1"
}

# Hands a CRD to the release, if your values make it a template.
# Needs: installed
adopt() {
  [ -f "$work/templated/$1" ] && installed "$1" || return 0
  kubectl label crd "$1" --overwrite app.kubernetes.io/managed-by=Helm
  kubectl annotate crd "$1" --overwrite "meta.helm.sh/release-name=$RELEASE" "meta.helm.sh/release-namespace=$NAMESPACE"
}

# Stops Helm from deleting a CRD, and with it every object of its kind.
# Needs: installed
keep() {
  installed "$1" || return 0
  kubectl annotate crd "$1" --overwrite helm.sh/resource-policy=keep ${no_prune:+"$no_prune"}
}

# Gives `keep` to every CRD that the installed manifest has and the next one lacks, planned or not.
# Needs: objects keep
keep_leaving() {
  objects "$work/installed.yaml" >"$work/installed.list"
  while IFS='|' read -r kind name _; do
    [ "$kind" != CustomResourceDefinition ] || [ -f "$work/templated/$name" ] || keep "$name" </dev/null
  done <"$work/installed.list"
}
