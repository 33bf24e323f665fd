#!/bin/sh
# Puts back the values that were erased, once the old CRDs are back. It deletes nothing, and is safe to run again.
# It goes to the context that the backup is from, unless KUBE_CONTEXT is set.
set -eu
folder=$(dirname "$0")
context=${KUBE_CONTEXT:-$(cat "$folder/context")}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
# Runs kubectl with the verb $1 on the object of the line that has just been read.
on_object() {
  kubectl --context="$context" --namespace="${object%%/*}" "$@" --output=json -- "${crd%%.*}.$version.${crd#*.}" "${object#*/}" \
    </dev/null >"$work/object" 2>"$work/said"
}
# Whether the object, as it was last seen, has the values.
is_whole() {
  kubectl patch --local --filename="$work/object" --type=json --patch-file="$work/test" --output=name >/dev/null 2>&1
}
restore() {
  printf '%s\n' "$patch" >"$work/patch"
  sed 's/{"op":"add"/{"op":"test"/g' "$work/patch" >"$work/test"
  on_object get --ignore-not-found || return 1
  [ -s "$work/object" ] || { echo "$crd ${object#/} is gone. Its last state is in $folder/$crd.objects." && return 0; }
  is_whole && return 0
  on_object patch --type=json --patch-file="$work/patch" || return 1
  is_whole || { [ "$part" = status ] && on_object patch --subresource=status --type=json --patch-file="$work/patch" && is_whole; } || return 1
  echo "Restored $crd ${object#/}: $fields"
}
tab=$(printf '\t')
cp "$folder/erased.tsv" "$work/left"
[ -s "$work/left" ] || echo 'No value was erased.'
# A server takes a moment to follow a CRD that has just been put back, so what fails is tried again.
for round in 1 2 3; do
  [ "$round" = 1 ] || [ ! -s "$work/left" ] || sleep 1
  mv "$work/left" "$work/round"
  : >"$work/left"
  : >"$work/failures"
  while IFS=$tab read -r crd version object part fields patch; do
    restore && continue
    printf '%s\t%s\t%s\t%s\t%s\t%s\n' "$crd" "$version" "$object" "$part" "$fields" "$patch" >>"$work/left"
    printf 'Could not restore %s %s: %s. %s\n' "$crd" "${object#/}" "$fields" "$(cat "$work/said")" >>"$work/failures"
  done <"$work/round"
done
cat "$work/failures" >&2
# A status is its controller's to write, and may well have moved on.
cut -f 4 "$work/left" | grep -qx main || exit 0
printf '%s\n' 'Is the old CRD back? A rollback script needs RESTORE_CRDS=1 for one in crds/.' \
  "The CRDs as they were are in $folder/*.crd.yaml, and the values in $folder/erased.tsv." >&2
exit 1
