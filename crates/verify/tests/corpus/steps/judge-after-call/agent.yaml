name: judge-after-call
tools:
  lookup: {output: {report: text}, http: {connection: api, get: /report}}
steps:
  - {ask: "What happened?", into: story}
  - {call: lookup, into: found}
  - {id: matches, judge: "Does {{ found.report }} bear out the story?", then: [{end: It does.}], else: [{end: It does not.}]}
