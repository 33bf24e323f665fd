id: objects-unread
number: 101
group: cluster
level: error
summary: The API server cannot list the objects of a CRD in one of its versions.
reason: >-
  The usual cause is a conversion webhook that does not answer. The other versions are still checked. If the changes to
  the CRD cannot hurt an object, this is only a warning.
remedy: >-
  Get the conversion webhook running, and run `preflight` again.
