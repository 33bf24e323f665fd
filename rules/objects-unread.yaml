id: objects-unread
number: 101
level: error
summary: The API server cannot list the objects of a CRD in one of its versions.
reason: >-
  That is usually a conversion webhook which does not answer. The other versions are still checked. It is only a
  warning if the changes to the CRD cannot hurt an object.
remedy: >-
  Get the conversion webhook running, and run `preflight` again.
