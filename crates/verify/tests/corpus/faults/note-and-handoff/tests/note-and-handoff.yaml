- name: "row 4, handoff beside a tool: the note first"
  turns:
    - start:
      model: {replies: [[{call: save_note, with: {text: hi}}, {record: {team: billing}}]]}
      expect: &both {called: [save_note], said: [Billing here., "Which bill?"], actor: billing, model_calls: 1}

- name: "row 4, handoff beside a tool: the handoff first"
  turns:
    - start:
      model: {replies: [[{record: {team: billing}}, {call: save_note, with: {text: hi}}]]}
      expect: *both
