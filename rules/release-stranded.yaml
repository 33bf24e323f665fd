id: release-stranded
number: 214
group: cluster
level: error
summary: A Helm release lists an object in an API version that is not served, or that the upgrade stops serving.
reason: >-
  Helm reads the manifest of the installed release before it upgrades, and stops at a version that the cluster does not
  know. Corrected templates do not help.
remedy: >-
  Serve the version again until that release is upgraded, or rewrite the release's record with the Helm plugin
  mapkubeapis.
link: https://helm.sh/docs/topics/kubernetes_apis/
