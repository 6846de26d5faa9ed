name: several-approvers
expires: 1d
variables:
  board: {type: list, of: text, from: input}
steps:
  - id: vote
    ask_person: "Go ahead?"
    buttons: [For, Against]
    allowed: "{{ board }}"
    into: votes
    until: votes.counts.For >= 2 || votes.counts.Against >= 2
  - end: "{{ votes.counts.For }} for, {{ votes.counts.Against }} against, of {{ size(votes.clicks) }}."
