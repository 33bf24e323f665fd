# What every part of a script uses.
# shellcheck shell=sh disable=SC2016,SC2034,SC2154

# Stops with a message.
fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

# Whether the list of words $1 holds $2.
has() {
  case " $1 " in *" $2 "*) return 0 ;; esac
  return 1
}

# Stops at a Helm or kubectl that is too old, and sets `server` to the version of Kubernetes.
# Needs: fail
check_tools() {
  helm_version=$(command helm version --short)
  case ${helm_version#v} in
    3.1[3-9]* | 3.[2-9][0-9]* | [4-9]*) ;;
    *) fail "This needs Helm 3.13 or later, and found $helm_version. Install a newer one. Nothing was changed." ;;
  esac
  kubectl version --output=json >"$work/versions"
  client=$(sed -n 's/.*"gitVersion": "v1\.\([0-9]*\).*/\1/p' "$work/versions" | sed -n 1p)
  server=$(sed -n 's/.*"gitVersion": "\(.*\)".*/\1/p' "$work/versions" | sed -n '$p')
  [ "${client:-0}" -ge 24 ] || fail "This needs kubectl 1.24 or later, and found 1.$client. Install a newer one. Nothing was changed."
  # Before 1.34, `kubectl get --raw` drops the path in the server's address.
  root=''
  [ "$client" -ge 34 ] || root=$(kubectl config view --minify --output='jsonpath={.clusters[0].cluster.server}' 2>/dev/null |
    sed -e 's|^[a-z]*://||' -e 's|^[^/]*||' -e 's|/*$||')
}

# Prints each object of a manifest as one line: KIND|NAME|NAMESPACE|HOOKS|JSON.
objects() {
  sed -n '/^---/,$p' "$1" >"$work/manifest"
  grep -q '^[^#-]' "$work/manifest" || return 0
  kubectl patch --local --filename="$work/manifest" --type=merge --patch='{}' \
    --output='jsonpath={.kind}|{.metadata.name}|{.metadata.namespace}|{.metadata.annotations.helm\.sh/hook}|{@}{"\n"}'
}

# Runs the awk program $1 on the file $2, which is JSON with one key on each line. For each line the program is given
# `depth`, `key`, `keys` (the key at each depth), `value`, `in_list`, `opens`, `closes` and the whole `text`.
walk_json() {
  awk 'BEGIN { depth = 0 } {
    sub(/^ */, ""); text = $0; sub(/,$/, ""); value = $0
    if (opens) count[++depth] = 0
    closes = /^[]}]$/; opens = /[{[]$/
    if (closes) depth--
    else if (match($0, /^"([^"\\]|\\.)*": /)) { key = substr($0, 2, RLENGTH - 4); value = substr($0, RLENGTH + 1); in_list = 0 }
    else { key = count[depth]++; in_list = 1 }
    if (!closes) keys[depth] = key
  }
  '"$1" "$2"
}

# Sets `backup` to a new folder that only you can read, once.
make_backup_folder() {
  [ -z "${backup:-}" ] || return 0
  backup=$(mktemp -d "$PWD/crd-backup.XXXXXX")
  echo "Saving to $backup"
}
