# Moving objects out of the versions that go.
# shellcheck shell=sh disable=SC2016,SC2034,SC2154

# Prints the mark by which the server tells in which version it stores the objects of $1. It is asked through the version $2.
storage_mark() {
  kubectl get --raw="$root/apis/${1#*.}/$2" 2>/dev/null | tr '{' '\n' | grep -F "\"name\":\"${1%%.*}\"" |
    sed -n 's/.*"storageVersionHash":"\([^"]*\)".*/\1/p'
}

# Makes $2 the storage version of the loaded CRD, whose conversion stays as it is. $3 is for --dry-run.
store_as() {
  changes='' index=0
  for version in $live_versions; do
    [ "$version" = "$2" ] && storage=true || storage=false
    changes="$changes,{\"op\":\"test\",\"path\":\"/spec/versions/$index/name\",\"value\":\"$version\"}"
    changes="$changes,{\"op\":\"add\",\"path\":\"/spec/versions/$index/storage\",\"value\":$storage}"
    index=$((index + 1))
  done
  kubectl patch crd "$1" --type=json --patch="[${changes#,}]" --dry-run="$3" >/dev/null
}

# Chooses the version to move the loaded CRD's objects to. With a webhook on either side, they move under the live CRD.
# Needs: fail has read_objects storage_mark store_as
choose_target() {
  target='' note=target
  if [ "$live_strategy" = Webhook ] || [ "$new_strategy" = Webhook ]; then
    note=early-target
    for version in $new_storage $new_served; do
      if [ -z "$target" ] && has "$new_served" "$version" && has "$live_served" "$version"; then target=$version; fi
    done
    [ -z "$target" ] || store_as "$1" "$target" server
  elif has "$new_served" "$new_storage"; then
    target=$new_storage
  fi
  [ -n "$target" ] || fail "$1 keeps no served version that its objects can be converted to. Nothing was changed." \
    'First install a release that serves both the old and the new version, with its webhook running.'
  echo "$target" >"$state/$note"
  : >"$state/old-mark"
  [ "$target" = "$live_storage" ] || storage_mark "$1" "${live_served%% *}" >"$state/old-mark"
  read_objects "$1"
}

# Keeps the versions that go in the rendered CRD for now. Objects are stored in them, and Helm may need them to read the release.
# Needs: has rendered amend load_crd carry_marks choose_target
bridge() {
  rendered "$1" || return 0
  load_crd "$1"
  [ -n "$live_versions" ] || return 0
  carry_marks "$1"
  cp "$work/crds/$1" "$state/final.json"
  index=0 is_stored=''
  for version in $new_versions; do
    if has "$live_served" "$version" && ! has "$new_served" "$version"; then
      echo "[{\"op\":\"add\",\"path\":\"/spec/versions/$index/served\",\"value\":true}]" | amend "$1" json
    fi
    index=$((index + 1))
  done
  for version in $live_versions; do
    ! has "$new_versions" "$version" || continue
    ! has "$live_stored" "$version" || is_stored=yes
    entry=$(kubectl patch --local --filename="$state/live.json" --type=merge --patch='{}' \
      --output="jsonpath={.spec.versions[?(@.name==\"$version\")]}")
    printf '[{"op":"add","path":"/spec/versions/0","value":%s},{"op":"add","path":"/spec/versions/0/storage","value":false}]' \
      "$entry" | amend "$1" json
  done
  [ -z "$is_stored" ] || choose_target "$1"
}

# Waits until the server stores the loaded CRD's objects as $2. It is asked several times, as there may be several servers.
# Needs: fail storage_mark
await_storage() {
  agreed=0 waited=0
  while [ "$agreed" -lt 5 ]; do
    mark=$(storage_mark "$1" "$2")
    if [ -n "$mark" ] && [ "$mark" != "$(cat "$state/old-mark")" ]; then
      agreed=$((agreed + 1))
    else
      agreed=0 waited=$((waited + 1))
      [ "$waited" -le 60 ] || fail "After a minute, the server still does not store $1 as $2."
      sleep 1
    fi
  done
}

# Patches the loaded CRD's objects through the version $2: with $3 all of them, and otherwise those whose field managers
# name a version that goes, which makes server-side apply fail. A patch names no resourceVersion, so it cannot conflict.
# Needs: fail walk_json list_objects
patch_objects() {
  list_objects "$1" "$2" "$state/page" 2>"$work/errors" || return 1
  : >"$work/errors"
  for page in "$state/page".*.json; do
    rm -rf "$work/batches" && mkdir "$work/batches"
    folder=$work/batches kept=" $new_versions " all=${3:-} walk_json 'keys[1] != "items" || depth < 2 { next }
      depth == 2 && !closes { changes = namespace = "" }
      depth == 2 && closes && (changes != "" || ENVIRON["all"]) {
        if (!(changes in batch)) { file = batch[changes] = ENVIRON["folder"] "/" (++batches); print "[" substr(changes, 2) "]" > file; close(file) }
        file = batch[changes] ".json"
        print "{\"apiVersion\":" api ",\"kind\":" kind ",\"metadata\":{" namespace "\"name\":" name "}}" >> file; close(file) }
      closes { next }
      depth == 3 && key == "apiVersion" { api = value }
      depth == 3 && key == "kind" { kind = value }
      keys[3] != "metadata" { next }
      depth == 4 && key == "name" { name = value }
      depth == 4 && key == "namespace" { namespace = "\"namespace\":" value "," }
      depth == 6 && keys[4] == "managedFields" && key == "apiVersion" { gsub(/.*\/|"/, "", value)
        if (!index(ENVIRON["kept"], " " value " "))
          changes = changes ",{\"op\":\"replace\",\"path\":\"/metadata/managedFields/" keys[5] "/apiVersion\",\"value\":" api "}" }' "$page" ||
      fail "Cannot read the list of $1."
    for batch in "$work/batches"/*.json; do
      [ -f "$batch" ] || continue
      kubectl patch --filename="$batch" --type=json --patch-file="${batch%.json}" >/dev/null 2>"$work/said" && continue
      # An object that was deleted meanwhile needs no patch. Any other failure counts, even a silent one.
      grep -v -e '^Warning: ' -e '(NotFound).*" not found$' "$work/said" >>"$work/errors" ||
        grep -q '(NotFound)' "$work/said" || echo 'kubectl patch failed.' >>"$work/errors"
    done
  done
  [ ! -s "$work/errors" ]
}

# As patch_objects, with two more tries.
# Needs: patch_objects
rewrite_objects() {
  kubectl api-resources --api-group="${1#*.}" >/dev/null 2>&1 || : # Refreshes kubectl's cache of versions.
  patch_objects "$@" || patch_objects "$@" || patch_objects "$@" || { sed 20q "$work/errors" >&2 && return 1; }
}

# Stores every object of a CRD in the version that the file $2 names, and then says so in status.storedVersions.
# Needs: fail load_crd store_as await_storage rewrite_objects
move_objects() {
  [ -f "$work/state/$1/$2" ] || return 0
  load_crd "$1"
  target=$(cat "$state/$2")
  [ "$2" != early-target ] || store_as "$1" "$target" none
  await_storage "$1" "$target"
  echo "Storing the objects of $1 as $target."
  rewrite_objects "$1" "$target" all || fail "Not every object of $1 could be rewritten. All versions are still served." \
    'Remove the cause, and run this again.'
  kubectl patch crd "$1" --subresource=status --type=merge --patch="{\"status\":{\"storedVersions\":[\"$target\"]}}"
}

# Migrates before the CRD is applied, while the cluster's conversion still holds.
# Needs: move_objects
migrate_early() {
  move_objects "$1" early-target
}

# Migrates after the CRD is applied, where no webhook converts.
# Needs: move_objects
migrate() {
  move_objects "$1" target
}

# Applies a CRD without the versions that were bridged.
# Needs: apply
finish() {
  [ -f "$work/state/$1/final.json" ] || return 0
  cp "$work/state/$1/final.json" "$work/crds/$1"
  apply "$1"
}

# Until Helm has run, the old controller may have written through a version that is gone now.
# Needs: has load_crd rewrite_objects
update_managers() {
  [ -f "$work/state/$1/final.json" ] || return 0
  load_crd "$1"
  has "$new_served" "$new_storage" && version=$new_storage || version=${new_served%% *}
  [ ! -f "$state/early-target" ] || version=$(cat "$state/early-target")
  [ -z "$version" ] || rewrite_objects "$1" "$version" ||
    echo "Server-side apply may fail on some objects of $1. Run this again once they can be written." >&2
}
