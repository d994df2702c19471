# The rows of the scoreboard, under their owners, and the reasons for failures.
#
# `place` names a result, and `says` states it. `theirs` and `ours` are the two settings. `claims`
# lists prefixes of the ids of its claims; `parts` does so for each reading or part that should
# show a verdict of its own. `figure` is a chapter, and a figure's name if it has one.
#
# `found` was written for the outcomes in `written_for`, and is left out in a rerun or if they
# change. It quotes a claim's value as {measured}`ID`. Verdicts are always computed. A `headline`
# also stands on the front page and in the README, so its `found` is worded for a newcomer.
#
# After an edit here, run `lazyfeat publish --no-execute`.

Petrini et al.:
  - id: images-lazy-wins
    place: Fig. 1, images
    says: On images, a fully connected network makes more errors when it learns features than when it is lazy.
    theirs: up to 10,000 images; means of ten networks of 1,000 neurons.
    ours: up to 10,000 images, or 6,250 of CIFAR-10; single networks of 1,000 neurons, or 100 beyond 1,250 images.
    found: On two-class tasks from MNIST, Fashion-MNIST and CIFAR-10, a network with one hidden layer that learns features makes more errors than its kernel machine. That holds at every size that we ran, from 32 to as many as 10,000 images.
    written_for: 9 holds
    claims: [lazy-beats-feature]
    figure: 01_introduction images
    headline: true

  - id: increments
    place: Fig. 2 and Eq. 2.2, random targets
    says: A target of smoothness $\nu_t$ has squared increments with the exponent $2\nu_t$.
    theirs: a formula for short distances, and two pictures in $d = 3$.
    ours: $\nu_t$ = 0.5, 1 and 4, in $d = 3$.
    found: The exponent is $2\min(\nu_t, 1)$, with a logarithm at $\nu_t = 1$.
    written_for: 2 corrected, 1 holds
    claims: [increments-]
    figure: 02_problem fields

  - id: two-limits
    place: Section 2, the two limits
    says: A wide network tends to an integral over neurons, or if it is lazy to the kernel predictor, which changes the weights least.
    theirs: infinite width.
    ours: up to 16,384 neurons, in $d = 3$.
    found: The squared distance to each limit falls as one over the width.
    written_for: 4 holds
    claims: [limit-mean-field, limit-rfk, limit-ntk, least-change]
    figure: 02_problem kernels

  - id: sparse-minimiser
    place: Assumption 1, sparsity
    says: The network of least norm is unique, and has at most $n$ distinct neurons.
    theirs: an argument for generic data, in Appendix B.
    ours: exact solutions for the constant at random points, in $d$ = 2, 3 and 5.
    found: Two solves give the same function, with at most $n$ atoms between them. But the neurons are not unique, since weight can move to the opposite direction.
    written_for: 1 corrected, 4 holds
    claims: [atoms-d, unique-]
    figure: b_sparse_minimizer atoms

  - id: spectra
    place: Eq. 3.3 and Appendix A, spectra
    says: The spectra of a neuron and of the two kernels fall as three stated powers of the degree.
    theirs: identities, and limits of high degree.
    ours: degrees up to 128, in $d = 3$.
    found: The identities hold, and every power is within 10% of the stated one.
    written_for: 13 holds
    claims: [multiplicity, orthogonality, addition, funk-hecke, decay-, odd-, field-gradient]
    figure: a_spherical_harmonics spectra

  - id: lazy-exponents
    place: Eq. 3.4a, the lazy rate
    says: A kernel's error falls as $n^{-\beta}$, with the stated $\beta$.
    theirs: the limit of large $n$, on Gaussian targets.
    ours: up to 8,192 points in $d = 3$, and 512 in $d = 5$; the RFK on the constant.
    found: The NTK has the stated exponent on all five targets in three dimensions. With 512 points in five it misses on four. From 1,024 to 8,192 points its slopes follow the replica formula, which tends to the stated exponents.
    written_for: 4 fails, 9 holds
    parts:
      In $d = 3$: [field-limit-ntk]
      In $d = 5$, to 512 points: [gaussian-ntk]
      The RFK: [constant-rfk]
    figure: 04_learning_curves gaussian

  - id: feature-exponents
    place: Eq. 3.4b, the feature rate
    says: The error of the network of least norm falls as $n^{-\beta}$, with the stated $\beta$.
    theirs: the limit of large $n$, on Gaussian targets, by a heuristic argument.
    ours: exact solutions, to 1,024 points in $d = 3$ and 512 in $d = 5$.
    found: In three dimensions all five estimates are within 10%, though three of their intervals reach past that. With 512 points in five, three miss and two are undecided. On the constant target, the rate of a sparse network of least norm is a theorem, up to a logarithm, by Appendices J and L.
    written_for: 3 fails, 2 holds, 5 undecided
    parts:
      In $d = 3$: [field-limit-feature]
      In $d = 5$, to 512 points: [gaussian-feature]
    figure: 04_learning_curves gaussian

  - id: lazy-wins-on-smooth
    place: Section 3, the crossover
    says: The two regimes have the same exponent on rough targets, and the lazy one has the larger on smooth ones.
    theirs: the limit of large $n$.
    ours: the same 256 points or fewer for both regimes, in $d = 3$.
    found: They tie on the roughest targets, and the NTK leads on three smooth ones. One rough target and the smoothest are undecided. In five dimensions the crossover does not show by 512 points.
    written_for: 5 holds, 2 undecided
    claims: [map-, crossover-]
    figure: 03_asymptotics map

  - id: arcs
    place: Fig. 3 and Propositions 1 and 2, arcs
    says: On the ring a predictor is a chain of parabolas, whose curvature converges.
    theirs: a picture with 8 points, and the limit of large $n$.
    ours: the same picture, and up to 1,024 points.
    found: The curvature converges, with the stated constants. The two kinks of the NTK are misprinted in Eq. C.7.
    written_for: 2 corrected, 6 holds
    claims: [parabolas, proposition-, constant-c-, ntk-mass]
    figure: 03_asymptotics ring

  - id: ring-arcs
    place: Section 3 and Appendix D, the ring
    says: On the ring the error is a sum over arcs. On a smooth target it falls as $n^{-4}$, or for the RFK as $n^{-6}$.
    theirs: the limit of large $n$, for a simplified kernel.
    ours: up to 512 points, with the true NTK.
    found: The exponent 4 holds in both regimes. The RFK's is 8, as Eq. 3.4a says, and the printed prefactor needs two corrections.
    written_for: 4 corrected, 7 holds
    claims: [arc-sum, gaps-, prefactor-, ring-]
    figure: d_circle arcs

  - id: spectral-ansatz
    place: Appendix E, spectral bias
    says: A predictor learns the harmonics below a cut-off, and puts noise above it.
    theirs: an assumption about large $n$, tested only through its rates.
    ours: up to 256 points, in $d$ = 2 and 3.
    found: All three parts of the assumption hold. Of the rates that follow, one differs at these sizes and is close at larger ones, and three are undecided.
    written_for: 1 fails, 36 holds, 3 undecided
    claims: [ansatz-]
    figure: e_spectral_bias ansatz

  - id: replica-formula
    place: Appendix F, the replica formula
    says: The replica formula, Eq. F.1, gives a kernel's error. The paper uses it only for exponents.
    theirs: the limit of large $n$.
    ours: up to 8,192 points for slopes, and 512 for heights.
    found: It gives every slope. It gives the height in twenty dimensions once a missing factor is restored. Without a ridge, its height is too low in two, three and five.
    written_for: 4 corrected, 3 fails, 19 holds
    parts:
      Slopes: [replica-slope, replica-density, replica-rank, replica-threshold, finite-size]
      Heights: [replica-degree, replica-amplitude]
    figure: f_replica curves

  - id: constant-exponents
    place: Fig. 4, the constant target
    says: On a constant target both regimes have the exponents of Eq. 3.4, so in $d$ = 3 and 5 the lazy one learns faster. Short training explains a departure on the ring.
    theirs: up to 1,024 points; gradient descent with 10,000 neurons.
    ours: their descent in $d = 5$. In all three dimensions, its exact limit and the NTK, to 1,024 points or more.
    found: On a constant target on the sphere, in two, three and five dimensions, the errors fall with more data at the predicted rates, to within 10%. In three and five, learning features is the slower way. In five, the kernel's rate is undecided at the authors' sizes, and needs larger ones.
    written_for: 12 holds, 1 undecided
    parts:
      The NTK, to 1,024 points: [constant-early-ntk]
      The NTK, further: [constant-ntk]
      Their descent, in $d = 5$: [recipe-lazy-wins, recipe-exponent]
      Its exact limit: [constant-feature, constant-lazy-wins]
      Training time: [descent-closes]
    figure: 04_learning_curves constant
    headline: true

  - id: images-sparse
    place: Fig. 5a, sparse neurons
    says: Neurons gather on few directions when a network learns features, and not when it is lazy.
    theirs: 8 points on the ring; 32 images of CIFAR-10.
    ours: the same data, with 300 lazy neurons on the ring.
    found: On CIFAR-10, nine tenths of the weight end in {measured}`images-sparse` groups of neurons for each training image. On the ring, lazy neurons stay where they started.
    written_for: 2 holds
    parts:
      On CIFAR-10: [images-sparse]
      On the ring: [lazy-directions]
    figure: 05_images sparsity

  - id: deformations
    place: Section 5, the size of a deformation
    says: The deformations are diffeomorphisms, and move each pixel by one on average.
    theirs: the temperature in their code.
    ours: the same, and one that is calibrated to a pixel.
    found: At their temperature pixels move by only {measured}`deformation-authors`. With their cut-off of 3, almost no map folds even at a whole pixel. With a cut-off of 10 nearly all do.
    written_for: 1 fails, 1 holds
    parts:
      One pixel: [deformation-authors]
      Invertible: [deformation-invertible]
    figure: i_diffeomorphisms deformations

  - id: images-deformations
    place: Fig. 6, sensitivity to deformations
    says: The lazy regime is "consistently" the less sensitive to deformations. The paper does not say whether it rescales a perturbed image.
    theirs: as for Fig. 1.
    ours: as for Fig. 1, on both readings.
    found: With rescaling it is on average, and at every size on MNIST. Without, the order reverses on large training sets of the other two, where the network has as little as {measured}`deformations-fashion` of the kernel's sensitivity on Fashion-MNIST, and {measured}`deformations-cifar10` on CIFAR-10.
    written_for: 6 fails, 9 holds, 5 undecided
    parts:
      With rescaling: [deformations-order, deformations-variant]
      Without: [deformations-mean, deformations-code, deformations-full, deformations-mnist, deformations-fashion, deformations-cifar10]
    figure: 05_images published

  - id: smooth-activations
    place: Section 6, smooth activations
    says: With a smooth activation, learning features should still do harm.
    theirs: an expectation, with no experiment.
    ours: two softplus activations, on the constant in $d = 3$, to 128 points.
    found: The feature regime still has the larger error, by orders of magnitude.
    written_for: 2 holds
    claims: [softplus-hurts]
    figure: 06_conclusion softplus

  - id: teacher-exponents
    place: Fig. G.1, random teachers
    says: Eq. 3.4 gives the exponents on a rough and on a smooth teacher, in $d = 5$.
    theirs: the NTK to 8,192 points; gradient descent to 1,024.
    ours: the same teachers and sizes, with the exact limit of that descent.
    found: Three of the four exponents are within 10%, and the fourth is undecided. The smooth teachers are polynomials, which does not change the prediction.
    written_for: 1 corrected, 3 holds, 1 undecided
    parts:
      The NTK: [teacher-curve-ntk]
      The feature regime: [teacher-curve-feature]
      The teachers' smoothness: [even-teacher]
    figure: 04_learning_curves teachers

  - id: descent-reaches-the-limits
    place: Fig. G.2, where descent ends
    says: Gradient descent with a small penalty finds the network of least norm, and the α-trick finds another.
    theirs: one draw each of 4 and 8 points. Their scripts for the ring have 10,000 neurons and $10^7$ steps.
    ours: that width and length on three draws of each size, and 200 neurons with 30,000 steps on 48.
    found: With 200 neurons the α-trick finds another network, and plain descent is still short of the optimum. At the authors' width and length either method can end the nearer to the optimum, and both statements are undecided.
    written_for: 1 fails, 1 holds, 3 undecided
    parts:
      At their width and length: [descent-long-]
      With 200 neurons: [descent-min-l1, descent-conic, descent-alpha]
    figure: g_gradient_descent solutions

  - id: alpha-trick
    place: Fig. G.3, the α-trick
    says: The α-trick's atoms grow in proportion to $n$, and its error has the exponent of Eq. 3.4b.
    theirs: up to 1,024 points, with $10^6$ to $10^7$ steps.
    ours: up to 256 points, with 90,000 steps; in $d = 5$ also their $10^6$.
    found: None of the eight exponents is shown to be within 10%. Three miss, all after the shorter training, and five are undecided.
    written_for: 3 fails, 5 undecided
    parts:
      With 90,000 steps: [alpha-]
      With their steps, in $d = 5$: [recipe-alpha-atoms, recipe-alpha-error]
    figure: g_gradient_descent alpha-trick

  - id: descent-recipes
    place: Appendix G, gradient descent
    says: The α-trick ends with at most $n$ atoms. With a penalty, the test error settles long before the weights. Lazy descent gives the NTK.
    theirs: 10,000 neurons, and up to 1,024 points.
    ours: their recipes in $d = 5$, with the α-trick to 256 points; lazy descent on 8 points.
    found: The α-trick ends sparse, with about $n$ atoms, and lazy descent gives the NTK. That the atoms number at most $n$, and that the error has settled, are undecided.
    written_for: 2 holds, 2 undecided
    claims: [recipe-alpha-sparse, recipe-alpha-per-point, recipe-settles, descent-lazy-limit]
    figure: g_gradient_descent recipes

  - id: translations
    place: Fig. H.1 (left), translations
    says: The lazy regime is also the less sensitive to a shift by one pixel.
    theirs: Fashion-MNIST, as for Fig. 1.
    ours: that set and MNIST, as for Fig. 1, on both readings.
    found: With rescaling it is, at every size. Without, that holds on MNIST, and reverses on large training sets of Fashion-MNIST.
    written_for: 2 fails, 6 holds, 3 undecided
    parts:
      With rescaling: [translations-order, translations-variant]
      Without: [translations-mean, translations-full, translations-mnist, translations-fashion]
    figure: h_sensitivities translations

  - id: borders
    place: Fig. H.1 (right), borders
    says: A network learns to ignore noise on the border, while the lazy regime treats it like any noise. The paper does not say how thick the border is.
    theirs: Fashion-MNIST, up to 10,000 images.
    ours: the same sizes, and MNIST. A border of one pixel, and for the lazy regime also of three and four.
    found: The network does ignore a border of one pixel better than the kernel. On Fashion-MNIST the kernel treats a border like any noise, to within 10%, if it is three or four pixels thick and images are rescaled. Otherwise it ignores part of it, most of all with few training images.
    written_for: 5 fails, 4 holds
    parts:
      The network: [border-feature]
      Lazy, one pixel: [border-lazy, border-either]
      Lazy, thicker, with rescaling: [border-thick-rescaled]
      Lazy, thicker, without: [border-thick-unscaled]
    figure: h_sensitivities borders

Ghorbani et al.:
  - id: approximation
    place: Theorem 1, approximation
    says: Random neurons learn a target one degree at a time, at a pace set by the effective dimension. Trained neurons need only the signal's dimension.
    theirs: the limit of large $d$.
    ours: simulations at $d = 32$. For random features also a formula, which matches simulations at $d = 1024$, taken to $d = 10^{24}$.
    found: At $d = 32$ the errors of the two linear models lie nearest to the stated levels, and the network's is below its bound. But the plateau that we test is not flat. By the formula, random features are on their plateaus at $d = 10^{24}$.
    written_for: 1 fails, 11 holds
    parts:
      At $d = 32$: [plateau-rf, plateau-nt, plateau-nn, plateau-flat, network-ignores-snr]
      By the formula: [staircase-rf]
    figure: 07_spiked_covariates approximation

  - id: staircases
    place: Theorem 2, kernels
    says: A kernel learns one degree at a time, and its error is level between whole powers of the effective dimension.
    theirs: the limit of large $d$, as the poster states it.
    ours: simulations at $d = 32$, to 4,096 points, and the same formula at $d = 10^{24}$.
    found: At $d = 32$ the step that we follow is nearest to its stated place, which still varies with the signal's strength. By the formula the staircase appears in the limit, but with narrow spikes that the poster leaves out.
    written_for: 2 fails, 9 holds, 1 undecided
    parts:
      At $d = 32$: [plateau-kernel, collapse-]
      By the formula: [staircase-kernel, staircase-clear]
    figure: k_staircases staircases

  - id: construction
    place: the two-step network
    says: Principal components, followed by training, need only as many points as the signal's dimension sets.
    theirs: the limit of large $d$.
    ours: one size at $d = 32$, with the strongest signal.
    found: Its error lies nearest to the stated level. With isotropic inputs it fails, since principal components then have nothing to find.
    written_for: 1 holds
    claims: [plateau-pca]
    figure: 07_spiked_covariates gap

  - id: spiked-gap
    place: the summary, network against kernel
    says: A network beats a kernel when the inputs are isotropic, and the gap closes as they vary more along the signal.
    theirs: the limit of large $d$; their simulations have $d = 1024$.
    ours: $d = 32$, 2,048 points, and 128 neurons trained by Adam.
    found: On a target that depends on 8 of 32 input directions, a network beats a kernel machine. Its lead goes if the inputs vary most along those directions.
    written_for: 2 holds
    claims: [spiked-]
    figure: 07_spiked_covariates gap
    headline: true

  - id: high-frequencies
    place: Fig. 2, high frequencies
    says: Noise in an image's high frequencies favours the network over the kernel.
    theirs: all 60,000 images of Fashion-MNIST; 4,096 neurons.
    ours: 2,500, 20,000 and 50,000 images; 256 neurons.
    found: With 50,000 images, noise in their high frequencies gains the network {measured}`frequency-high-full` percentage points on the kernel. With 20,000 that is undecided, and with 2,500 the noise favours the kernel.
    written_for: 1 fails, 1 holds, 1 undecided
    parts:
      With 50,000 images: [frequency-high-full]
      With fewer: [frequency-high-small, frequency-high-large]
    figure: 08_frequency_noise full

  - id: low-frequencies
    place: Fig. 3, low frequencies
    says: Replacing an image's low frequencies by noise favours the network over the kernel.
    theirs: all 60,000 images of Fashion-MNIST; 4,096 neurons.
    ours: 2,500 and 20,000 images; 256 neurons.
    found: Replacing the images' low frequencies by noise gains the network {measured}`frequency-low` percentage points on the kernel with 2,500 images, and {measured}`frequency-low-full` with 20,000, on average.
    written_for: 2 holds
    claims: [frequency-low]
    figure: 08_frequency_noise full

This book:
  - id: the-law
    place: the law
    says: With exact labels, the feature regime's exponent is $(s+3)/s$, where $s$ is the dimension of the set of neurons that the target needs. At $s = 0$ it is exact.
    ours: up to 512 points, in two to five dimensions. Many of the targets were built to break it.
    found: With exact labels on the sphere, the error of learning features often falls with the number of examples as $n^{-(s+3)/s}$, where $s$ is the dimension of the set of neurons that the target needs. Of 21 targets with $s > 0$, 9 agree to within 10%, 6 are undecided and 6 fall short.
    written_for: 6 fails, 12 holds, 6 undecided
    claims: [law-exact, law-feature, family-exact, family-feature, stretch-feature, limit-cantor, limit-biased, limit-crossing, limit-spheres, meeting-same-sign, meeting-apart, meeting-fading, meeting-jump]
    figure: 09_who_wins law
    headline: true

  - id: who-wins
    place: who wins
    says: On a thin set of neurons the NTK's exponent is only $(s+3)/(d-1)$, so features learn faster there.
    ours: the NTK to 2,048 points, in two to five dimensions.
    found: The NTK's estimates are all within 10% of their predictions, though one interval reaches past that. The two exponents come in the predicted order wherever we compare them. At our sizes the NTK can still have the lower error on a thin set, as it does at $s = 2$ in $d = 4$.
    written_for: 22 holds, 1 undecided
    claims: [law-ntk, family-ntk, stretch-ntk, order-, family-overtakes, limit-poles, atoms-on-support]
    figure: 09_who_wins law

  - id: ignoring-directions
    place: ignoring directions
    says: Ignoring some directions of the input is neither enough nor needed for features to win.
    ours: two targets in $d = 4$, without biases, at 512 points.
    found: The NTK wins on $x_1^2$, which ignores three directions, and features win on two cones that ignore none.
    written_for: 2 holds
    claims: [control-]
    figure: 09_who_wins controls

  - id: both-papers
    place: both papers
    says: A bias and a high dimension let features win on $x_1^2$, and inputs that vary most along the signal take a lead away.
    ours: 128 points, in up to twelve dimensions.
    found: With a bias, features win in twelve dimensions. Stretching the inputs helps the kernel on average, though on one cone it helps the network. So the two papers need not conflict.
    written_for: 3 holds
    claims: [bias-, family-anisotropy]
    figure: n_biases_and_maps bias

  - id: opposite-signs
    place: opposite signs
    says: Where neurons of opposite sign cross, the solver saves norm by letting them cancel, which gives a slower rate, Eq. M.1.
    ours: two crossing targets in $d = 4$, to 512 points.
    found: Evenly spaced neurons do reach the law's rate. Both slower rates are undecided, and the saving falls faster than we predicted.
    written_for: 1 fails, 1 holds, 2 undecided
    claims: [meeting-crossing, meeting-spheres, crossing-]
    figure: m_breaking_the_law meeting

  - id: lower-bound
    place: the lower bound
    says: If the target's weight is spread fairly over its set, one hidden layer of $N$ ReLU neurons without biases cannot beat the law's rate. On cones, the best such networks reach it.
    ours: a proof of the first half; optimised networks of up to 64 neurons for the second.
    found: It is a theorem that, with one hidden layer of $N$ ReLU neurons and no biases, the error falls no faster than $N^{-(s+3)/s}$, if the target's weight is spread fairly over a set of dimension $s$. On four cones, optimised networks with a free linear term have that exponent to within 10%.
    written_for: 5 holds
    claims: [bound-attained, bound-positive]
    figure: j_lower_bound theorem

  - id: upper-bound
    place: the upper bound
    says: Let a target's neurons have a non-negative, square-integrable density on the whole sphere. With exact labels at random points and no biases, the error of every network of least norm almost always falls at least at the rate of Eq. 3.4b, up to a logarithm.
    ours: a proof, for every $d$. The claims check its steps, most of them in $d = 3$.
    found: We prove that learning features can hurt. Fit a constant at $n$ random points on a sphere, in three or more dimensions, with ReLU neurons and no biases. For large $n$, a sparse network of least total weight almost always has a larger error than its kernel machine, and by a growing factor. The badge is not for the proof, but for eleven checks of it by computer, of which one is undecided.
    written_for: 10 holds, 1 undecided
    claims: [upper-]
    figure: l_upper_bound idea
    headline: true

  - id: placement
    place: placement
    says: On the constant, the network of least norm loses more by where its atoms are than by how few they are.
    ours: 256 points, in $d$ = 2, 3 and 5.
    found: It does at this size. Beyond the ring, the cost of having few atoms grows with $n$.
    written_for: 5 holds
    claims: [placement-]
    figure: j_lower_bound bound

  - id: atoms-linear
    place: the count of atoms
    says: The atoms of the network of least norm already grow in proportion to $n$ at our sizes.
    ours: up to 256 points, in $d$ = 2, 3 and 5.
    found: They do on the ring. Beyond it their share of $n$ is still rising.
    written_for: 2 fails, 1 holds
    claims: [atoms-linear]
    figure: b_sparse_minimizer atoms

  - id: noise
    place: noisy labels
    says: Noise in the labels takes the network's lead away, and a penalty gives it back.
    ours: one target with $s = 1$ in $d = 4$, to 512 points; pure noise in $d$ = 3, 4 and 6.
    found: Fitting noisy labels exactly is costly. On one target that suits the network, one per cent of noise hands the win to the kernel machine by 512 examples. With tuned penalties the network wins again.
    written_for: 5 holds
    claims: [noise-reverses, noise-higher, noise-tuned-wins]
    figure: 14_noise noise-map

  - id: noise-plateaus
    place: plateaus under noise
    says: On pure noise both errors level off, the NTK's at $\sigma^2/(d-1)$.
    ours: up to 512 points, in $d$ = 3, 4 and 6.
    found: In four dimensions the network's error is level, and the NTK's is at that height. In three both are undecided. In six the NTK's error is still above that height.
    written_for: 1 fails, 2 holds, 3 undecided
    claims: [noise-level, noise-replica]
    figure: 14_noise plateaus

  - id: noise-exponents
    place: rates under noise
    says: With noise and tuned penalties, the exponents are those of Eq. 14.4 and Eq. 14.5.
    ours: four targets in $d = 4$, to 2,048 points.
    found: Features have the larger exponent on the three thin sets, as predicted. But none of the eight exponents is shown to be within 10%, and five are steeper than that. For the NTK, the replica formula shows that our sizes are the cause.
    written_for: 5 fails, 10 holds, 5 undecided
    parts:
      Their order: [tuned-order]
      Their values: [tuned-feature, tuned-ntk]
      The NTK by the replica formula: [tuned-replica, tuned-limit]
    figure: 14_noise tuned

  - id: images-cause
    place: averaging deformations away
    says: If sensitivity to deformations causes the gap on images, averaging it away closes half of that gap.
    ours: 512 images, and networks of 100 neurons.
    found: Petrini et al. suggest that the network loses on images because it is too sensitive to small deformations. We predicted that averaging that away would close half of the gap, which is not seen on any image set. But the test is weak. Averaging over as short a distance also fails on a task where the cause is known, and only MNIST does clearly worse than that.
    written_for: 2 fails, 1 undecided
    claims: [cause-half-mnist, cause-half-fashion, cause-half-cifar10]
    figure: 11_what_causes_the_gap averaging
    headline: true

  - id: images-cause-controls
    place: controls for that averaging
    says: That averaging works on the sphere, where the cause is known. On images, deformations do more than noise or shifts.
    ours: the same, and 64 points on the sphere.
    found: It works on the sphere only at a greater reach than images allow. On images one comparison holds, one fails, and seven are undecided.
    written_for: 2 fails, 3 holds, 7 undecided
    parts:
      On the sphere: [cause-half-sphere, cause-noise-sphere, cause-reach]
      On images: [cause-noise-mnist, cause-noise-fashion, cause-noise-cifar10, cause-translations, cause-copies]
    figure: 11_what_causes_the_gap averaging

  - id: stop-rule
    place: the stop rule
    says: A rival to the paper's explanation is that stopping earlier or later closes half of the gap on images.
    ours: 512 images, and two other stops.
    found: Neither stop does so, on any set.
    written_for: 3 fails
    claims: [rival-stop]
    figure: 11_what_causes_the_gap

  - id: convolutions
    place: convolutions
    says: A small convolutional network beats its own linearisation, and the fully connected NTK.
    ours: up to 512 small images, and three hidden layers.
    found: Under gradient descent it beats both on CIFAR-10. Without pooling, and averaged over starts and sizes, it loses to both on MNIST and Fashion-MNIST. With Adam and the squared error it beats its linearisation on Fashion-MNIST, at the one size that we tried.
    written_for: 5 fails, 5 holds, 3 undecided
    claims: [wiring-conv, wiring-shift, dense-rival]
    figure: 12_convolutions architectures

  - id: convolutions-smoother
    place: sensitivity of convolutional networks
    says: Training makes that network less sensitive to deformations, at some depth or size.
    ours: the same images, and one to four hidden layers.
    found: None of our comparisons finds that, and all but one rule it out.
    written_for: 11 fails, 1 undecided
    claims: [smoother-]
    figure: 12_convolutions smoothness

  - id: collapse
    place: the collapse
    says: A network whose neurons are kept from collapsing onto a few directions beats its NTK on images, and loses its lead where few directions matter.
    ours: two classes, one hidden layer of 100 neurons, a vanishing start, and up to 10,000 images, or 2,500 of CIFAR-10.
    found: A network with one hidden layer, trained from tiny weights, points its neurons in a few directions. Kept from doing so, it beats its kernel machine on two-class tasks from all three image sets, at every size that we ran. It then loses most of its lead on a task where few directions matter.
    written_for: 11 holds
    claims: [dial-plain, dial-ntk, dial-sphere, price-]
    figure: 13_collapse rank

  - id: collapse-rivals
    place: rivals to the collapse
    says: Nothing else does what flattening does, and it is the few directions that hurt, and not the few neurons.
    ours: the same, with 512 images.
    found: More neurons, averaging networks, evening out the inputs and Adam do less for the network than flattening. But it is not shown to beat a well-tuned kernel. And keeping few neurons hurts even if they point in many directions.
    written_for: 2 fails, 8 holds, 5 undecided
    claims: [explain-, directions-, sparsity-, student-]
    figure: o_collapse_controls controls

  - id: roughness-along-the-dial
    place: sensitivity after flattening
    says: The network becomes less sensitive to deformations as flattening lowers its error.
    ours: as for the collapse, on both readings.
    found: Without rescaling it becomes more sensitive on every set. With rescaling it becomes less so on MNIST alone, on average over the sizes.
    written_for: 5 fails, 1 holds
    claims: [dial-rough, dial-rescaled]
    figure: 13_collapse roughness

  - id: collapse-rule
    place: choosing how flat
    says: With `flatten` chosen on validation data, the network is within half a point of the better of the plain network and the NTK.
    ours: as for the collapse, and three made-up tasks.
    found: That holds on images, is undecided on the spiked model, and fails on the sphere.
    written_for: 1 fails, 3 holds, 2 undecided
    claims: [rule-]
    figure: 13_collapse

  - id: collapse-reach
    place: the cure on ordinary networks
    says: Whatever the start, the depth and the number of classes, the change of the weights collapses. Flattening then beats plain training, and the NTK.
    ours: 512 images, 128 neurons in one or three layers, and Adam; also a small convolutional network.
    found: On small image tasks, training changes a layer's weights in far fewer directions than it could. Spreading each step over more of them lowers the test error in 10 of our 12 settings, two of which are convolutional. With two classes that can bring the network level with its kernel machine, but with ten the kernel stays ahead.
    written_for: 8 fails, 12 holds, 6 undecided
    parts:
      The change collapses: [ordinary-collapse, muon-hidden]
      Flat beats plain: [ordinary-cure]
      Flat beats the NTK: [ordinary-ntk]
      The random start adds error: [ordinary-start]
    figure: 15_ordinary_networks reach
    headline: true

  - id: muon
    place: Muon
    says: Muon beats SGD, Adam and the kernels, and any other change of high rank helps as well.
    ours: 512 images, one hidden layer, PyTorch's default start, and cross-entropy.
    found: With two classes the Muon optimiser, which flattens its steps, beats SGD and Adam. With ten that is undecided. It beats the same narrow network kept lazy, but not the NTK or a tuned kernel. Adding random directions to Adam's steps brings no gain that we can see.
    written_for: 3 fails, 4 holds, 5 undecided
    parts:
      Against SGD and Adam: [muon-2-SGD, muon-2-Adam, muon-10-SGD, muon-10-Adam]
      Against its linearisation: [muon-2-linearised, muon-10-linearised]
      Against other kernels: [muon-2-NTK, muon-2-tuned, muon-10-NTK, muon-10-tuned]
      Noise in its place: [muon-noise]
    figure: 15_ordinary_networks optimisers

  - id: both-on-one-task
    place: both papers on one task
    says: As noise fills the high frequencies of images, the best amount of flattening goes from all to none, and the plain network overtakes the NTK.
    ours: Fashion-MNIST with ten classes; 512 and 8,192 images.
    found: The noise hurts the flat network far more than the plain one, by a test that we chose afterwards. Which of three amounts is best is undecided, and the plain network is not seen to overtake the NTK.
    written_for: 2 holds, 5 undecided
    claims: [turn-]
    figure: 15_ordinary_networks turn

  - id: switch-rule
    place: when to switch to Muon
    says: Switching to Muon, if Adam's change has collapsed and does not beat the NTK on validation data, is within half a point of the better optimiser.
    ours: six two-class tasks that did not shape the rule, three of images and three of tables.
    found: That holds on three tasks, and is undecided on the others. The comparison with the NTK does the work. The rank changes the choice only on the diabetes table, where it keeps the worse optimiser.
    written_for: 3 holds, 3 undecided
    claims: [switch-]
    figure: 15_ordinary_networks

# A reason is used only in the published edition, for the claims that have its outcome.
reasons:
  - claims: [alpha-atoms]
    outcome: fails
    reason: The atoms' share of $n$ is still rising at these sizes, though their mean number stays below $n$.
  - claims: [alpha-error-d3]
    outcome: fails
    reason: Finite training time; four times the steps make up much of the difference.
  - claims: [alpha-error-d5]
    outcome: fails
    reason: Finite size, at least in part; over these sizes the exact minimiser's slope is too steep as well.
  - claims: [descent-min-l1]
    outcome: fails
    reason: Finite training time; with ten times the steps the distance is down to about the bound.
  - claims: [deformations-fashion, deformations-mean-fashion, deformations-code-fashion, deformations-full-fashion]
    outcome: fails
    reason: From 1,250 images on, the order reverses. The network also responds more to plain noise, which $R_f$ divides by; with rescaled inputs the paper's order holds on average.
  - claims: [deformations-cifar10, deformations-code-cifar10]
    outcome: fails
    reason: The ratio falls at every step in $n$, and is below 1 at the largest size; we have not found why.
  - claims: [translations-fashion, translations-mean-fashion]
    outcome: fails
    reason: Without rescaling the order reverses on large training sets, as it does for deformations; with rescaling it holds at every size.
  - claims: [frequency-high-small]
    outcome: fails
    reason: The effect needs more images. It appears with 50,000, and the authors use 60,000.
  - claims: [frequency-high-large]
    outcome: undecided
    reason: The two curves meet at about this size. With 50,000 images the noise does favour the network.
  - claims: [plateau-flat]
    outcome: fails
    reason: The plateaus are a limit of large $d$; at ours the steps are too close together to leave one flat.
  - claims: [collapse-spread]
    outcome: fails
    reason: The corner of the effective dimension is a limit of large $d$; at ours a smooth form fits better.
  - claims: [wiring-conv, wiring-shift]
    outcome: fails
    reason: Once the noise of a narrow kernel is averaged out, the linearised network is the better one here.
  - claims: [smoother-]
    outcome: fails
    reason: Training makes these small networks more sensitive; the paper's expectation concerns deep ones.
  - claims: [cause-half, cause-reach]
    outcome: fails
    reason: At the reach that images allow, averaging leaves most of the gap even on the sphere, where the cause is known. On MNIST it leaves still more.
  - claims: [rival-stop]
    outcome: fails
    reason: At 512 images, both of the other stops leave more than half of the gap.
  - claims: [dense-rival]
    outcome: fails
    reason: On this set the small convolutional network is worse than a plain fully connected kernel.
  - claims: [dial-rough, dial-rescaled]
    outcome: fails
    reason: On average over the sizes the flat network is the more sensitive one, although it makes fewer errors.
  - claims: [sparsity-mnist, sparsity-fashion]
    outcome: fails
    reason: Sparsity does harm by itself, at a high effective rank.
  - claims: [ordinary-cure]
    outcome: fails
    reason: The plain network's change already has a fairly high rank here. With the random start subtracted, the harm is undecided.
  - claims: [ordinary-ntk, muon-10-NTK]
    outcome: fails
    reason: Flattening does not close this gap, and the random start explains little of it. We have not found its cause.
  - claims: [muon-2-tuned, muon-10-tuned]
    outcome: fails
    reason: The tuned kernel is better than the NTK, which Muon at best equals.
  - claims: [rule-sphere]
    outcome: fails
    reason: No setting of the dial is as good as the kernel there, so no choice among them can be.
  - claims: [meeting-fading, meeting-jump]
    outcome: fails
    reason: Opposite signs meet here, though gently. Over the last doubling of $n$ the interval holds the prediction.
  - claims: [limit-cantor]
    outcome: fails
    reason: We expected this; points on the ring cannot place a kink as finely as the law needs when $s < 1$.
  - claims: [limit-biased]
    outcome: fails
    reason: The curve of neurons does not have the least norm here, so the law's condition is not met.
  - claims: [limit-crossing, limit-spheres]
    outcome: fails
    reason: Neurons of opposite sign cross here. We think that the solver lets them cancel, which our tests do not confirm.
  - claims: [crossing-saved]
    outcome: fails
    reason: The solver does save norm, but the saving falls faster than the argument says; we have not found why.
  - claims: [tuned-feature]
    outcome: fails
    reason: Small sizes explain the same excess for the NTK, but we have no test of that for the feature regime.
  - claims: [tuned-ntk]
    outcome: fails
    reason: These sizes are short of the limit; the replica formula has the measured slope, and tends to the prediction.
  - claims: [noise-replica]
    outcome: fails
    reason: In six dimensions the NTK's error is still falling at our largest size.
  - claims: [cause-copies]
    outcome: fails
    reason: Noisy copies narrow the gap more, by making the kernel machine worse.
  - claims: [gaussian-ntk]
    outcome: fails
    reason: These sizes are short of the limit; the replica formula follows the slope at larger ones, and tends to Eq. 3.4.
  - claims: [gaussian-feature]
    outcome: fails
    reason: Finite size is the likely cause, but we have no test of that for the feature regime.
  - claims: [ansatz-weights-rough-ntk]
    outcome: fails
    reason: Finite size; with eight times the points the exponent is within a few percent of the prediction.
  - claims: [atoms-linear]
    outcome: fails
    reason: The paper only bounds the atoms by a multiple of $n$; at these sizes their share of $n$ is still rising.
  - claims: [replica-amplitude]
    outcome: fails
    reason: The formula underestimates the error, more so in fewer dimensions; the paper uses it only for exponents.
  - claims: [border-lazy-mnist]
    outcome: fails
    reason: The kernel responds far less to the border than to noise, though Fig. H.1 does not show MNIST.
  - claims: [border-lazy-fashion, border-thick-unscaled]
    outcome: fails
    reason: Without rescaling, the kernel responds less to the border than to noise, most of all with few images.
  - claims: [border-either-fashion]
    outcome: fails
    reason: The value is below 1 with few images. At 10,000 images it cannot be told from 1.
  - claims: [deformation-authors]
    outcome: fails
    reason: The authors' temperature comes from an estimate for a large cut-off, and moves pixels by less than stated.
  - claims: [staircase-kernel]
    outcome: fails
    reason: By the formula, the error has a spike wherever $n$ equals the number of low-degree modes on the noise sphere, and the spikes do not get lower as $d$ grows. We simulated one of them.
  - claims: [increments-]
    outcome: corrected
    reason: The exponent of squared increments stops growing at $\nu_t = 1$, where a logarithm appears.
  - claims: [even-teacher]
    outcome: corrected
    reason: An even power makes the teacher a polynomial, which is infinitely smooth.
  - claims: [unique-measure]
    outcome: corrected
    reason: Weight can move from a neuron to its antipode with no change to the function or the norm.
  - claims: [ntk-mass]
    outcome: corrected
    reason: Both kinks of the NTK have the mass $-1/\pi$; the constant $c = -5$ is not affected.
  - claims: [prefactor-]
    outcome: corrected
    reason: The integral is over $dx/2\pi$, and the estimate below it has $(c + k^2)^2$; the exponent is not affected.
  - claims: [ring-rfk]
    outcome: corrected
    reason: Section 3 says $n^{-6}$, where the paper's own Eq. 3.4a gives $n^{-8}$.
  - claims: [replica-degree]
    outcome: corrected
    reason: Eq. F.1 lacks the factor $1/(1-\gamma)$, which changes no exponent.
