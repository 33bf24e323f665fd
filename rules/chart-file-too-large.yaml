id: chart-file-too-large
number: 140
group: install
level: error
summary: A file is too large for Helm to load.
reason: >-
  From 3.17.3, Helm refuses a chart that has a file of more than 5 MiB, in a subchart too.
remedy: >-
  Split the file, for example into one file for each CRD, or list it in .helmignore.
