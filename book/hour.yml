# The path through the book that takes an hour. Read each page from its top to the heading `until`.
# The front page lists the stops, and each chapter points to the next one.

- page: index
  until: Other ways in
  learn: the findings, in brief
- page: 00_primer
  until: Problems
  learn: the two ways to train one network
- page: 01_introduction
  until: One network, two regimes
  learn: "Petrini et al.: on images, learning features hurts"
- page: 04_learning_curves
  until: A constant target
  learn: their rates, on a target that can be worked out
- page: l_upper_bound
  until: The theorems
  learn: the theorem, and the idea of its proof
- page: 07_spiked_covariates
  until: The model
  learn: "Ghorbani et al.: when it helps"
- page: 09_who_wins
  until: Two exponents from one measure
  learn: what decides between the two
- page: 13_collapse
  until: What collapse predicts
  learn: the collapse, and its cure
- page: 15_ordinary_networks
  until: What to measure, and what we predicted
  learn: how far those reach
- page: what_we_know
  until: What is open
  learn: the answer, and what to do in practice
