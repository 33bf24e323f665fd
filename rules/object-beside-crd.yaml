id: object-beside-crd
number: 219
group: install
level: error
summary: The chart makes an object of a CRD that is one of its own templates, so a first install fails.
reason: >-
  Helm looks up the kind of every object before it creates any. Only the CRDs in crds/ are there by then.
remedy: >-
  Move the CRD to crds/, or the object to a second chart or a post-install hook.
link: https://helm.sh/docs/chart_best_practices/custom_resource_definitions/
