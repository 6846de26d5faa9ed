name: escalate
variables:
  where: {type: choice, options: [desk, inbox]}
steps:
  - {ask: "Where to?", into: where}
  - if: where == 'desk'
    then: [{escalate: "+12025550100", digits: "2", failed: [{say: Nobody answered.}]}]
    else: [{escalate: inbox}]
  - end: Try later.
