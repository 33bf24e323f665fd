id: wording-changed
number: 95
group: other
impact: cosmetic
summary: A title, an example, a link, a warning or the message of a rule changes.
reason: >-
  The same objects are accepted and stored.
remedy: >-
  Nothing.
