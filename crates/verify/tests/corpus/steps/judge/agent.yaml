name: judge
steps:
  - {ask: "What happened?", into: story}
  - {id: urgent, judge: "Is it urgent?", then: [{say: Urgent.}], else: [{say: Not urgent.}], unclear: [{say: Cannot tell.}]}
  - {id: angry, judge: "Are they angry?", then: [{say: Sorry.}], else: [{say: Good.}]}
  - end
