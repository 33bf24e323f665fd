id: resource-not-owned
number: 63
group: upgrade
level: warning
summary: A hook that stayed in the cluster becomes an ordinary template.
reason: >-
  Helm refuses to take over a resource that lacks its ownership label and annotations, and hooks lack them. Adopting a
  custom resource is not enough, even with `--take-ownership`: Helm 3 leaves it unchanged, and Helm 4 fails on differing
  fields without `--force-conflicts`.
remedy: >-
  Give the resource a new name, or have users label and annotate it, and apply it if it is a custom resource;
  `crdlint plan` writes the steps.
link: https://helm.sh/docs/topics/charts_hooks/
