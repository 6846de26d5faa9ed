- name: a yes that names the next item does not replace the first
  turns:
    - user: tea
    - user: yes, cake
      model: {values: {more: "yes", item: cake}}
      expect: {vars: {items: [tea]}, at: top, not_said: [changed]}
    - {user: cake, expect: {vars: {items: [tea, cake]}}}
    - user: no, and make that soup
      model: {values: {more: "no", item: soup}}
      expect: {vars: {items: [tea, soup]}, status: ended}
