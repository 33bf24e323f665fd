id: reuse-values-unsafe
number: 218
group: upgrade
level: warning
summary: An upgrade with --reuse-values deletes a CRD or fails, though a plain one does not.
reason: >-
  With that flag, and with Flux's `preserveValues`, Helm keeps the old chart's defaults. A value that is new in this release is then absent.
remedy: >-
  Let the template take an absent value for its default, as in `dig "crds" "enabled" true .Values.AsMap`. Or tell users to pass --reset-then-reuse-values.
link: https://helm.sh/docs/helm/helm_upgrade/
