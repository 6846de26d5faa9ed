name: own-handlers
prompt: You work at a helpdesk.
variables:
  count: integer
handlers:
  failed: [{say: The agent's apology.}]
  human: [{say: Nobody is in.}]
actors:
  order:
    when: They want to order.
    handlers: {failed: [{say: The actor's apology.}]}
    steps: [{id: count_q, ask: "How many?", into: count, tries: 1}, {say: Ordered.}]
  tips: {when: They want advice., done_when: They have their advice.}
