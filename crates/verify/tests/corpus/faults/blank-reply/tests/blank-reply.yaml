- name: "row 3, silent stall: a transition with a blank reply advances"
  channel: phone
  turns:
    - start:
      model: {replies: [[{say: ""}, {record: {topic: bills}}], {say: ""}]}
      expect: {said: ["What next?"], at: next_q}
