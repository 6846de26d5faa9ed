name: datetime-halves
variables: {at: datetime}
steps: [{ask: When?, into: at}, {id: sure, confirm: "{{ at }}?"}]
