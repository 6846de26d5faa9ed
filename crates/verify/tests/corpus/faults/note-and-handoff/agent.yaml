name: note-and-handoff
variables:
  note: {type: object, from: {tool: save_note}}
  team: {type: choice, options: [billing, sales], from: model}
tools:
  save_note: {input: {text: text}, http: {connection: api, post: /notes}}
actors:
  front:
    phases:
      - {id: triage, goal: A note is saved and the team is chosen., collect: [note, team], use: [save_note]}
      - {id: pass, use: [], do: [{transfer: billing}]}
  billing:
    steps: [{say: Billing here.}, {id: bill_q, ask: "Which bill?", into: bill}]
