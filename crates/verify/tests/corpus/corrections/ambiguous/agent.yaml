name: ambiguous
variables: {d: date, t: time}
steps: [{ask: Day?, into: d}, {id: t, ask: Time?, into: t}, {id: sure, confirm: "{{ d }} at {{ t }}?"}]
