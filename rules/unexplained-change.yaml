id: unexplained-change
number: 80
group: other
impact: risky
summary: Something changes that no other rule covers.
reason: >-
  crdlint does not know the key, so it cannot tell what the change does.
remedy: >-
  Check the spelling of the key, and review the change yourself.
