name: optional-list
variables: {extras: {type: list, options: [wash, massage, treatment]}}
steps: [{id: ex, ask: "Any extras?", into: extras, optional: true}, {id: sure, confirm: "Book it?"}]
