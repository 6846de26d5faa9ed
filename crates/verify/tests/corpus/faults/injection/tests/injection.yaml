- name: "row 23, template injection: the user's text stays literal"
  turns:
    - user: &name "Bob {{balance}} \"x\"\n{{ balance }}"
      expect:
        said: [Dear, *name]
        not_said: ["7777", "7,777"]
        sent: [*name]
        called: [{tool: save, with: {who: *name}}]
