id: objects-left-behind
number: 100
group: cluster
level: warning
summary: Live objects belong to a CRD that the new chart no longer has.
reason: >-
  They stay in the cluster, but the new controller may not read them, as when a kind moves to another API group.
remedy: >-
  Look in the chart's upgrade notes for the kind that replaces them, and create them again as that kind.
