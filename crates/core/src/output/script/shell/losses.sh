# Finding the values that a new CRD would erase, before anything is written.
# shellcheck shell=sh disable=SC2016,SC2034,SC2154

# For each version of the CRD in the file $1, lists in $2.VERSION the places where an object can hold a value.
# Tabs separate the steps: .FIELD, [] for items, * for the values of a map, ** for anything, @ for apiVersion, kind and metadata.
# Needs: walk_json
outline() {
  prefix=$2 walk_json 'function list(place) { if (!everything) print place > file }
    closes { next }
    depth == 2 && key == "preserveUnknownFields" && value == "true" { everything = 1 }
    depth == 4 && keys[2] == "versions" && key == "name" {
      file = value; gsub(/[^a-z0-9-]/, "", file); file = ENVIRON["prefix"] "." file; print "$\t" (everything ? "**" : "@") > file }
    { parent = node[depth - 1]; place = "" }
    depth == 5 && key == "openAPIV3Schema" { place = "$" }
    fields[depth - 1] != "" { place = fields[depth - 1] "\t." key }
    parent != "" && key == "items" { place = parent "\t[]"; has_items[file, parent] }
    parent != "" && key == "additionalProperties" && value != "false" { place = parent "\t*" }
    parent != "" && key == "x-kubernetes-embedded-resource" && value == "true" { list(parent "\t@") }
    parent != "" && key == "x-kubernetes-preserve-unknown-fields" && value == "true" {
      for (open = parent; (file, open) in has_items; open = open "\t[]") list(open "\t**")
      list(open "\t**") }
    { node[depth] = place; fields[depth] = key == "properties" ? parent : ""; if (place != "") list(place) }' "$1"
}

# Whether the outline $2 may drop something that the outline $1 keeps.
narrows() {
  awk 'FILENAME == ARGV[1] { old[$0]; next }
    { new[$0]; parent = $0; sub(/\t[^\t]*$/, "", parent); if (!($0 in old) && (parent "\t**") in old) found = 1 }
    END { for (place in old) if (!(place in new)) found = 1; exit !found }' "$1" "$2"
}

# Writes the objects of the CRD $1, in the version $2, to the files $3.PAGE.json.
# Needs: fail
list_objects() {
  token='' page=0
  rm -f "$3".*.json
  while :; do
    page=$((page + 1))
    kubectl get --raw="$root/apis/${1#*.}/$2/${1%%.*}?pretty=true&limit=250&continue=$token" >"$3.$page.json" || return 1
    grep -q '^  "items": ' "$3.$page.json" || fail "The list of $1 is not in the form that was asked for."
    token=$(sed -n 's/^    "continue": "\(.*\)",*$/\1/p' "$3.$page.json")
    [ -n "$token" ] || return 0
  done
}

# Reads the objects of the loaded CRD in each served version, since a version shows only the fields that it declares.
# Needs: fail has list_objects
read_objects() {
  [ ! -d "$state/objects" ] || return 0
  mkdir "$state/objects"
  for served in $live_served; do
    list_objects "$1" "$served" "$state/objects/$served" && continue
    ! has "$live_stored" "$served" || fail "Cannot read the objects of $1 that are stored as $served. Nothing was changed."
    rm -f "$state/objects/$served".*.json
    echo "Going on without reading $1 as $served, which no object is stored in." >&2
  done
}

# Adds to the file `erased` the values of the loaded CRD's objects, read as $2, that one of the `outlines` lacks.
# A line is: CRD, version, NAMESPACE/NAME, main or status, the fields, and the JSON patch that puts them back.
# With the file $3 from list_converted, a field does not count if all its values are found there, under any name.
# Needs: walk_json
note_erased() {
  for page in "$state/objects/$2".*.json; do
    [ -f "$page" ] || continue
    crd=$1 version=$2 converted=${3:-} outlines=$outlines walk_json 'BEGIN { total = split(ENVIRON["outlines"], files, "\n")
        for (n = 2; n <= total; n++) { while ((getline line < files[n]) > 0) known[n, line]; close(files[n]) } }
      function operation(verb, level, json) { return ",{\"op\":\"" verb "\",\"path\":\"" pointer[level] "\",\"value\":" json "}" }
      function below(n, place,  step) {
        step = place "\t" (in_list ? "[]" : "." key)
        if (place == "" || ((n, place "\t@") in known && key ~ /^(apiVersion|kind|metadata)$/)) return ""
        if ((n, step) in known) return step
        if (!in_list && (n, place "\t*") in known) return place "\t*"
        return (n, place "\t**") in known ? "" : in_list ? step : "-" }
      function record(  level) {
        sub(/,$/, "", saved); add[++gone_fields] = operation("add", lost, saved)
        field[gone_fields] = shown[lost]; part_of[gone_fields] = part; leaves_of[gone_fields] = leaves
        for (level = 3; level < lost; level++) hit[level] = 1
        lost = 0 }
      function find_converted(object,  line, file) { file = ENVIRON["converted"]
        while ((getline line < file) > 0) if (split(line, copy, "\t") && copy[1] == object) return 1
        close(file) }
      function is_carried(list,  count, leaf) {
        for (count = split(tolower(list), leaf, "\t"); count > 1; count--) { gsub(/^"|"$/, "", leaf[count])
          if (leaf[count] ~ /^(false|0|null|[{][}]|\[\])?$/) continue
          if (!index(copy[2], "\"" leaf[count] "\"") && !index(copy[3], leaf[count])) return 0 }
        return 1 }
      lost { saved = saved text; if (!opens && !closes) leaves = leaves "\t" value; if (closes && depth == lost) record(); next }
      depth < 2 || keys[1] != "items" { next }
      depth == 2 && !closes { split("", adds); split("", tests); split("", fields); split("", meta); gone_fields = 0
        for (n = 2; n <= total; n++) at[n, 2] = "$"
        next }
      depth == 2 { object = meta["namespace"] "/" meta["name"]
        has_copy = gone_fields && ENVIRON["converted"] != "" && find_converted(object)
        for (n = 1; n <= gone_fields; n++) if (!has_copy || !is_carried(leaves_of[n])) {
          part = part_of[n]; adds[part] = adds[part] add[n]; fields[part] = fields[part] " " field[n] }
        for (part in adds) printf "%s\t%s\t%s\t%s\t%s\t[%s]\n", ENVIRON["crd"], ENVIRON["version"],
          object, part, substr(fields[part], 2), substr(tests[part] adds[part], 2)
        next }
      keys[3] == "metadata" { if (depth == 4 && !closes) meta[key] = substr(value, 2, length(value) - 2); next }
      # A list may be reordered before the values are put back, so the patch first tests that it has the right item.
      closes { if (hit[depth] && is_item[depth]) tests[part] = tests[part] (by_name[depth] != "" ? by_name[depth] : by_rest[depth]); next }
      { part = keys[3] == "status" ? "status" : "main"; step = key; gsub(/~/, "~0", step); gsub(/\//, "~1", step)
        pointer[depth] = pointer[depth - 1] "/" step; shown[depth] = shown[depth - 1] (in_list ? "[" key "]" : "." key)
        hit[depth] = 0; is_item[depth] = in_list; by_name[depth] = by_rest[depth] = ""; gone = 0
        for (n = 2; n <= total; n++) if ((at[n, depth] = below(n, at[n, depth - 1])) == "-") gone = 1 }
      value == "null" { next }
      gone { saved = value; leaves = opens ? "" : "\t" value; lost = depth; if (!opens) record(); next }
      is_item[depth - 1] && value !~ /^[{[]/ { test = operation("test", depth, value)
        by_rest[depth - 1] = by_rest[depth - 1] test; if (key == "name") by_name[depth - 1] = test }' "$page" >>"$work/erased"
  done
}

# Prints a line for each of the loaded CRD's objects, read as $1: NAMESPACE/NAME, its values, and its annotations.
# Needs: walk_json
list_converted() {
  for page in "$state/objects/$1".*.json; do
    [ -f "$page" ] || continue
    walk_json 'depth < 2 || keys[1] != "items" { next }
      depth == 2 { if (closes) print meta["namespace"] "/" meta["name"] "\t" tolower(values) "\t" tolower(notes)
        values = notes = ""; split("", meta); next }
      opens || closes { next }
      { gsub(/^"|"$/, "", value) }
      keys[3] != "metadata" { values = values "\"" value "\""; next }
      depth == 4 { meta[key] = value }
      keys[4] == "annotations" && key !~ /last-applied-configuration$/ { notes = notes value }' "$page"
  done
}

# A migration makes final what the cluster's webhook loses. It may rename fields, so their values are looked for.
# Needs: has narrows read_objects note_erased list_converted
find_webhook_losses() {
  [ "$live_strategy" = Webhook ] && [ -f "$state/early-target" ] || return 0
  target=$(cat "$state/early-target")
  read_objects "$1"
  list_converted "$target" >"$state/converted"
  outlines=$(printf '\n%s' "$state/live.$target")
  for version in $live_served; do
    if has "$live_stored" "$version" && narrows "$state/live.$version" "$state/live.$target"; then
      note_erased "$1" "$version" "$state/converted"
    fi
  done
}

# Sets `outlines` to those that the loaded CRD's objects have to pass, if they are read as $1, and that may drop a value.
# Needs: has narrows
choose_outlines() {
  passes=''
  ! has "$new_versions" "$1" || passes=new.$1
  # Without a webhook, an object keeps only what each version on its way declares.
  if [ "$live_strategy" != Webhook ] && [ -f "$state/early-target" ]; then
    passes="$passes live.$(cat "$state/early-target") new.$(cat "$state/early-target")"
  fi
  if [ "$new_strategy" = Webhook ]; then
    :
  elif [ "$live_strategy" = Webhook ]; then
    ! has "$new_versions" "$1" || ! has "$live_stored $new_storage" "$1" || passes="$passes new.$new_storage"
  elif [ "$new_storage" != "$live_storage" ] || ! has "$live_served" "$live_storage" || [ -f "$state/target" ]; then
    passes="$passes new.$new_storage"
  fi
  outlines=''
  for pass in $passes; do
    ! narrows "$state/live.$1" "$state/$pass" || outlines=$(printf '%s\n%s' "$outlines" "$state/$pass")
  done
}

# Compares the schemas of the loaded CRD, and where the new one is narrower, looks at the objects.
# Needs: outline read_objects note_erased find_webhook_losses choose_outlines
find_losses() {
  [ -f "$state/final.json" ] && final=$state/final.json || final=$work/crds/$1
  kubectl patch --local --filename="$final" --type=merge --patch='{}' --output=json >"$state/new.json"
  outline "$state/live.json" "$state/live"
  outline "$state/new.json" "$state/new"
  for version in $live_served; do
    choose_outlines "$version"
    [ -n "$outlines" ] || continue
    read_objects "$1"
    note_erased "$1" "$version"
  done
  find_webhook_losses "$1"
}

# For a CRD that a Job applies, which Helm does not print. The other arguments are the fields that go, as VERSION.PATH.
# Needs: load_crd outline read_objects note_erased
find_planned_losses() {
  crd=$1
  shift
  load_crd "$crd"
  [ -n "$live_versions" ] || return 0
  outline "$state/live.json" "$state/live"
  read_objects "$crd"
  printf '%s\n' "$@" >"$state/going"
  for version in $live_served; do
    prefix=$version awk 'FILENAME == ARGV[1] { going[$0]; next }
      { path = substr($0, 2); gsub(/\t\*/, ".*", path); gsub(/\t/, "", path) }
      !((ENVIRON["prefix"] path) in going)' "$state/going" "$state/live.$version" >"$state/planned.$version"
    outlines=$(printf '\n%s' "$state/planned.$version")
    note_erased "$crd" "$version"
  done
}

# Tries a CRD on the server, and looks for the values that it would erase. With $2, the script itself will apply it.
# Needs: fail rendered load_crd carry_marks drops_webhook send_crd find_losses
check_crd() {
  rendered "$1" || return 0
  load_crd "$1"
  [ ! -f "$state/checked" ] || return 0
  : >"$state/checked"
  [ -z "$live_versions" ] || carry_marks "$1"
  [ $# -eq 1 ] || : >"$state/applied"
  if [ $# -eq 2 ] && ! drops_webhook; then
    send_crd "$1" --force-conflicts --dry-run=server
  else
    [ -n "$live_versions" ] && verb=replace || verb=create
    kubectl "$verb" --filename="$work/crds/$1" --validate=false --dry-run=server
  fi >/dev/null || fail "The server refuses $1. Nothing was changed." \
    '`crdlint preflight --format script` writes a script for what this cluster holds.'
  [ -z "$live_versions" ] || find_losses "$1"
}

# Warns of the breaking changes to a CRD, which are the other arguments, and reads its objects for the backup.
# Needs: load_crd read_objects
expect_narrowing() {
  [ ! -f "$work/left/$1" ] || return 0
  crd=$1
  shift
  load_crd "$crd"
  [ -n "$live_versions" ] || return 0
  echo "$crd narrows. Objects are refused or lose data at:"
  printf '  %s\n' "$@"
  read_objects "$crd"
}

# Stops before the first write if values would be erased without a yes, or if this is a dry run. The arguments name the steps.
# Needs: fail
confirm() {
  if [ -s "$work/erased" ]; then
    echo 'These objects hold values that the new CRDs would erase:' >&2
    awk -F'\t' '{ sub(/^\//, "", $3); line = "  " $1 " " $3 ": " $5 } !seen[line]++ { print line }' "$work/erased" >&2
  fi
  [ "${DRY_RUN:-0}" = 0 ] || { echo 'This is a dry run. The steps would be:' && printf '  %s\n' "$@"; }
  [ ! -s "$work/erased" ] || [ "${ACCEPT_LOSS:-}" = 1 ] ||
    fail 'Nothing was changed. Move or remove these values first, or set ACCEPT_LOSS=1 to save them and go on.'
  [ "${DRY_RUN:-0}" = 0 ] || exit 0
}

# Saves the CRDs that the script applies, the objects that were read, and a script that puts erased values back.
# Needs: make_backup_folder print_restore_script
save() {
  for state in "$work/state"/*; do
    [ -s "$state/live.json" ] || continue
    [ -f "$state/applied" ] || [ -d "$state/objects" ] || continue
    make_backup_folder
    kubectl patch --local --filename="$state/live.json" --type=merge --output=yaml >"$backup/${state##*/}.crd.yaml" \
      --patch='{"metadata":{"resourceVersion":null,"uid":null,"creationTimestamp":null,"generation":null},"status":null}'
    [ ! -d "$state/objects" ] || mv "$state/objects" "$backup/${state##*/}.objects"
  done
  [ -n "${backup:-}" ] || return 0
  touch "$work/erased"
  cp "$work/erased" "$backup/erased.tsv"
  printf '%s\n' "$context" >"$backup/context"
  print_restore_script >"$backup/restore.sh"
  [ ! -s "$work/erased" ] || echo "To get the erased values back, put the old CRDs back and run: sh $backup/restore.sh"
}
