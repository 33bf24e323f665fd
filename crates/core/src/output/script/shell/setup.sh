umask 077
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

# Every command goes to the same cluster, even if the current context changes meanwhile.
for flag in "$@" ${HELM_KUBEAPISERVER:+HELM_KUBEAPISERVER}; do
  case $flag in
    -n* | --namespace* | --kube* | --version* | --dry-run* | HELM_KUBEAPISERVER)
      echo "$flag would reach helm only. Use NAMESPACE, KUBE_CONTEXT, KUBECONFIG, VERSION or DRY_RUN." >&2 && exit 2 ;;
    - | -f- | --values=- | */dev/stdin | */dev/fd/* | */proc/self/fd/*)
      echo "$flag can be read only once. Save it to a file." >&2 && exit 2 ;;
  esac
done
context=${KUBE_CONTEXT:-${HELM_KUBECONTEXT:-$(command kubectl config current-context 2>/dev/null || :)}}
helm() { command helm --kube-context="$context" --namespace="$NAMESPACE" "$@"; }
kubectl() { command kubectl --context="$context" "$@"; }
