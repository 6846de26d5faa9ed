- name: each runs once for each item, and branches go on after their step
  inputs: {numbers: [3, 4]}
  turns:
    - start:
      expect:
        said: [Item 3., Item 4., Large., Several., Last.]
        not_said: [Small., Skipped.]
        vars: {total: 7, a: 2, b: 1}
        status: ended
        model_calls: 0

- name: each over nothing does nothing
  inputs: {numbers: []}
  turns:
    - {start: , expect: {said: [Small., None.], not_said: [Item]}}

- name: a switch takes one case
  inputs: {numbers: [1]}
  turns:
    - {start: , expect: {said: [One., Last.], not_said: [None., Several.]}}

- name: an evaluation error is a failure, never else
  inputs: {numbers: [1], divisor: 0}
  turns:
    - {start: , expect: {status: failed, not_said: [Small., Large.]}}
