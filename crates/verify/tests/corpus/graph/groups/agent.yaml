name: groups
graph:
  nodes:
    checking: {state: Check them in.}
    has_ticket: {evaluate: They have a ticket.}
    has_passport: {evaluate: They have a passport.}
    papers: {group: [has_ticket, has_passport]}
    both: {notify: Has both.}
    some: {notify: Has some.}
    neither: {notify: Has neither.}
    gone: {event: {name: gone}}
    closed: {state: The desk is closed.}
  edges:
    - start -> checking -> papers
    - papers.all -> both
    - papers.any -> some
    - papers.none -> neither
    - checking -> gone -> closed
prompt: You work at a check-in desk.
