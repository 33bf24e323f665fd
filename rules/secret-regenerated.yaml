id: secret-regenerated
number: 72
group: upgrade
level: warning
summary: A Secret gets a new random value on every upgrade.
reason: >-
  Templates are rendered afresh each time, so whatever was set up with the old password or certificate stops working.
  A certificate is not reported if the chart also sets the `caBundle` of a webhook or an APIService.
remedy: >-
  Read the live value back with `lookup`, and generate one only where there is none.
link: https://helm.sh/docs/chart_template_guide/functions_and_pipelines/#using-the-lookup-function
