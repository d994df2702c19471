format: jb-book
root: book/index
parts:
  - caption: Start here
    chapters:
      - file: book/00_primer
  - caption: When features hurt
    chapters:
      - file: book/01_introduction
      - file: book/02_problem
      - file: book/03_asymptotics
      - file: book/04_learning_curves
      - file: book/05_images
      - file: book/06_conclusion
  - caption: When features help
    chapters:
      - file: book/07_spiked_covariates
      - file: book/08_frequency_noise
  - caption: A law
    chapters:
      - file: book/09_who_wins
      - file: book/10_your_data
  - caption: Beyond the sphere
    chapters:
      - file: book/11_what_causes_the_gap
      - file: book/12_convolutions
      - file: book/13_collapse
      - file: book/14_noise
      - file: book/15_ordinary_networks
  - caption: In closing
    chapters:
      - file: book/what_we_know
  - caption: Appendices
    chapters:
      - file: book/a_spherical_harmonics
      - file: book/b_sparse_minimizer
      - file: book/c_proposition_1
      - file: book/d_circle
      - file: book/e_spectral_bias
      - file: book/f_replica
      - file: book/g_gradient_descent
      - file: book/h_sensitivities
      - file: book/i_diffeomorphisms
      - file: book/j_lower_bound
      - file: book/k_staircases
      - file: book/l_upper_bound
      - file: book/m_breaking_the_law
      - file: book/n_biases_and_maps
      - file: book/o_collapse_controls
  - caption: Teaching
    chapters:
      - file: book/teaching
      - file: book/labs
  - caption: Reference
    chapters:
      - file: book/scoreboard
      - file: book/errata
      - file: book/notation
      - file: book/functions
      - file: book/bibliography
