#!/usr/bin/env bash
# The GitHub Action: installs crdlint, fetches the base, checks, and keeps one comment up to date.
# action.yml passes every input through the environment.
set -euo pipefail

command=${INPUT_COMMAND:-check}
if [ "$command" != check ] && [ "$command" != review ]; then
  echo "::error::crdlint: the input 'command' must be check or review"
  exit 2
fi

# Nothing that reads the pull request's files needs the token.
token=${INPUT_TOKEN:-}
unset INPUT_TOKEN
work=$(mktemp -d "${RUNNER_TEMP:-${TMPDIR:-/tmp}}/crdlint.XXXXXX")

# The last release is a tag and the merge base is history, and a default checkout has neither.
# When a tag is pushed, the checkout makes a lightweight copy of it, which only a forced fetch replaces.
fetch_history() {
  [ "$(git rev-parse --is-shallow-repository 2>/dev/null)" = true ] || return 0
  GIT_TERMINAL_PROMPT=0 git fetch --quiet --force --unshallow --tags --no-recurse-submodules \
    origin '+refs/heads/*:refs/remotes/origin/*' ||
    echo "::warning::crdlint could not fetch the history; check out with fetch-depth: 0"
}

is_commit() {
  git rev-parse --quiet --verify --end-of-options "$1^{commit}" >/dev/null 2>&1
}

# Each line that is not blank, without the spaces around it.
add_lines() {
  local line
  while read -r line; do
    line=${line%$'\r'}
    [ -z "$line" ] || arguments+=("$line")
  done <<<"$1"
}

check() {
  local base=${INPUT_BASE:-}
  arguments=(--format github --format "markdown=$work/report.md" --format "json=$work/report.json")
  # A checkout has other branches only as the remote's.
  if [ -n "$base" ] && [ ! -e "$base" ] && ! is_commit "$base" && is_commit "origin/$base"; then
    base=origin/$base
  fi
  [ -z "$base" ] || arguments+=("--against=$base")
  [ -z "${INPUT_POLICY:-}" ] || arguments+=("--policy=$INPUT_POLICY")
  add_lines "${INPUT_ARGUMENTS:-}"
  arguments+=(--)
  add_lines "${INPUT_CHARTS:-}"
  "$crdlint" "$command" "${arguments[@]}"
}

# api METHOD PATH [CURL ARGUMENTS]. The token goes through a pipe, so that no process list shows it.
api() {
  printf 'Authorization: Bearer %s\n' "$token" |
    curl --silent --fail --max-time 30 --header @- --header 'Accept: application/vnd.github+json' \
      --request "$1" "${@:3}" "$GITHUB_API_URL/$2"
}

# Prints the id of this check's comment, if it has one. Anybody can write the marker, so the author counts too.
find_comment() {
  local me page=1 found
  me=$(api GET user | jq --raw-output .login) || me=
  while :; do
    api GET "$issues/$number/comments?per_page=100&page=$page" >"$work/page.json" || return
    found=$(jq --arg marker "$marker" --arg me "$me" '
      first(.[] | select((.user.type == "Bot" or .user.login == $me) and (.body | startswith($marker))) | .id)
    ' "$work/page.json") || return
    if [ -n "$found" ] || [ "$(jq length "$work/page.json")" -lt 100 ]; then
      echo "$found"
      return
    fi
    page=$((page + 1))
  done
}

# Whether the check failed, or this branch brought a change or a warning. In a review, any bump is news.
has_news() {
  [ "$status" != 0 ] || jq --exit-status '
    any(.charts[]; .pin != null) or
    any(.charts[].changes[]; .introduced != false) or
    any(.charts[].findings[]; .level != "note" and .standing != true and .rule != "ignore-unused")
  ' "$work/report.json" >/dev/null
}

comment() {
  local id body=(--header 'Content-Type: application/json' --data-binary "@$work/comment.json" --output /dev/null)
  number=$(jq --raw-output '.pull_request.number // empty' "$GITHUB_EVENT_PATH") || return
  [ -n "$number" ] || return 0
  issues=repos/$GITHUB_REPOSITORY/issues
  # Jobs that check different charts keep a comment each, and so does a review.
  marker="<!-- crdlint $(printf %s "${command#check}${INPUT_CHARTS:-}" | cksum | cut -d ' ' -f 1) -->"
  [ -s "$work/report.md" ] || printf '## crdlint: not checked\n\nThe log of the job says why.\n' >"$work/report.md"
  jq --raw-input --slurp --arg marker "$marker" '{body: ($marker + "\n" + .)}' "$work/report.md" >"$work/comment.json"
  id=$(find_comment) || return
  if [ -n "$id" ]; then
    api PATCH "$issues/comments/$id" "${body[@]}"
  elif has_news; then
    api POST "$issues/$number/comments" "${body[@]}"
  fi
}

crdlint=${CRDLINT_BINARY:-}
if [ -z "$crdlint" ]; then
  if [ -n "${ACTION_REPOSITORY:-}" ]; then
    export CRDLINT_RELEASES=${CRDLINT_RELEASES:-$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download}
  fi
  sh "$(dirname "$0")/install.sh" "$work" || exit 2
  crdlint=$work/crdlint
fi

fetch_history
status=0
check || status=$?
[ ! -s "$work/report.json" ] || echo "report=$work/report.json" >>"$GITHUB_OUTPUT"
if [ "${INPUT_COMMENT:-true}" = true ] && ! comment; then
  echo "crdlint left no comment, which takes 'pull-requests: write'. The summary of this job has the report."
fi
exit "$status"
