# The findings, and the reasons for failures.
#
# A finding's `claims` are prefixes of the ids of its claims, and its `figure` is a chapter and a
# figure's name. Its `sentence` was written for `verdict`. The verdict shown is always computed: in
# a rerun, or if the claims give another, the `question` stands in the sentence's place.
# A `headline` also stands on the front page and in the README, so it is worded for a newcomer.
# After an edit here, run `lazyfeat publish --no-execute`.

findings:
  - id: images-lazy-wins
    question: On images, does a network that learns features make more errors than its kernel machine?
    sentence: On MNIST, Fashion-MNIST and CIFAR-10, a fully connected network that learns features makes more errors than its kernel machine, at every size that we ran, from 32 to as many as 10,000 images.
    verdict: reproduced
    claims: [lazy-beats-feature]
    figure: 01_introduction images
    headline: true

  - id: constant-exponents
    question: On a constant target on the sphere, do the errors fall at the rates of Eq. 3.4?
    sentence: On a constant target on the sphere, the errors fall with more data at the predicted rates, to within 10%. In three dimensions or more, learning features is the slower way.
    verdict: reproduced
    claims: [constant-feature, constant-ntk, constant-rfk]
    figure: 04_learning_curves constant
    headline: true

  - id: spiked-gap
    question: Does a network beat a kernel when the target depends on a few directions that the inputs do not give away?
    sentence: When the target depends on a few of many input directions, a network beats a kernel machine. Its lead narrows if the inputs vary most along those directions.
    verdict: reproduced
    claims: [spiked-network-wins, spiked-gap-closes]
    figure: 07_spiked_covariates gap
    headline: true

  - id: images-cause
    question: Does averaging the network over deformations close half of the gap on images?
    sentence: Petrini et al. blame the loss on images on a sensitivity to small deformations, so we predicted that averaging it away would close half of the gap. That is not seen on any image set. But our test is weak, and only MNIST counts against the paper.
    verdict: refuted
    claims: [cause-half-mnist, cause-half-fashion, cause-half-cifar10, cause-reach]
    figure: 11_what_causes_the_gap averaging
    headline: true

  - id: collapse
    question: If a network's neurons are kept from collapsing onto a few directions, does it win on images, and lose its lead where few directions matter?
    sentence: A network whose neurons are kept from collapsing onto a few directions beats its kernel machine on all three image sets, at every size that we ran. It loses its lead on a task where few directions matter.
    verdict: supported
    claims: [dial-plain, dial-ntk, price-]
    figure: 13_collapse rank
    headline: true

  - id: the-law
    question: With noiseless labels, is the feature regime's exponent $(s+3)/s$, where $s$ is the dimension of the set of neurons that the target needs?
    sentence: With exact labels on the sphere, the error of learning features often falls with the number of examples as $n^{-(s+3)/s}$, where $s$ is the dimension of the set of neurons that the target needs. Of 21 targets, 9 agree to within 10%, 6 are undecided and 6 fall short.
    verdict: mixed
    claims: [law-exact, law-feature, family-exact, family-feature, family-overtakes, stretch-feature, order-, meeting-, limit-cantor, limit-biased, limit-crossing]
    figure: 09_who_wins law
    headline: true

  - id: noise
    question: Does noise in the labels take the network's lead away, and does a penalty give it back?
    sentence: Fitting noisy labels exactly is costly. On a target that suits the network, one per cent of noise hands the win to the kernel machine by 512 examples. With tuned penalties the network wins again.
    verdict: supported
    claims: [noise-reverses, noise-higher, noise-tuned-wins]
    figure: 14_noise noise-map
    headline: true

  - id: collapse-rivals
    question: Does nothing else do what flattening does, and is it the directions that count, and not sparsity?
    sentence: Width, averaging, whitening and Adam do less for the network than flattening. But a well-tuned kernel is about as good, and sparsity without collapse also hurts.
    verdict: mixed
    claims: [explain-, directions-, sparsity-mnist, sparsity-fashion, sparsity-cifar10, student-]
    figure: 13_collapse sizes

  - id: collapse-rule
    question: If `flatten` is chosen on validation data, is the network within half a point of the better of the plain network and the NTK?
    sentence: With `flatten` chosen on validation data, the network is within half a point of the better of the plain network and the NTK on images. That is undecided on the spiked model, and fails on the sphere.
    verdict: mixed
    claims: [rule-]
    figure: 13_collapse sizes

  - id: lower-bound
    question: Is that exponent a ceiling for every network, whatever its weights?
    sentence: Half of that law is a theorem. No network of $N$ ReLU neurons without biases has an error that falls faster than $N^{-(s+3)/s}$, in any dimension.
    verdict: supported
    claims: [bound-]
    figure: j_lower_bound theorem

  - id: noise-exponents
    question: With noise and a tuned penalty, is the feature regime's exponent $(s+3)/(2s+3)$, and the NTK's $(s+3)/(s+d+2)$?
    sentence: With noise and tuned penalties, features still have the larger exponent on thin sets. But up to 2,048 points, seven of eight slopes are steeper than our formulas, five of them by over 10%.
    verdict: mixed
    claims: [tuned-]
    figure: 14_noise tuned

  - id: ignoring-directions
    question: Is ignoring directions neither enough nor needed for features to win?
    sentence: Ignoring directions is neither enough nor needed. Without a bias the NTK wins on $x_1^2$, and features win on two cones that ignore none.
    verdict: supported
    claims: [control-]
    figure: 09_who_wins controls

  - id: placement
    question: On the constant, is the feature regime's loss mostly one of placement?
    sentence: On the constant, at our sizes, the network of least norm loses more by where its atoms are than by how few they are.
    verdict: supported
    claims: [placement-d]
    figure: j_lower_bound bound

  - id: lazy-wins-on-smooth
    question: On a smooth isotropic target in three dimensions or more, does the lazy regime learn faster?
    sentence: On the constant in three dimensions or more, the lazy regime learns faster than the feature regime.
    verdict: reproduced
    claims: [constant-lazy-wins, map-lead]
    figure: 04_learning_curves constant

  - id: teacher-exponents
    question: Does Eq. 3.4 give the exponents on the authors' random targets?
    sentence: On the authors' random targets, three of the four exponents are within 10% of Eq. 3.4. The fourth is near that edge.
    verdict: mostly reproduced
    claims: [teacher-curve]
    figure: 04_learning_curves teachers

  - id: field-exponents
    question: Given enough points, does Eq. 3.4 give the exponents on Gaussian targets in three dimensions?
    sentence: On five Gaussian targets in three dimensions, all ten estimated exponents are within 10% of Eq. 3.4. Three of the feature regime's intervals reach past that edge.
    verdict: mostly reproduced
    claims: [field-limit]
    figure: 04_learning_curves gaussian

  - id: gaussian-exponents
    question: Over equal sizes, does the NTK overtake the feature regime as a random target gets smoother?
    sentence: Over equal sizes, the predicted crossover between the regimes shows in three dimensions. In five, 512 points are too few, and most slopes miss Eq. 3.4.
    verdict: mixed
    claims: [crossover-, gaussian-]
    figure: 04_learning_curves gaussian

  - id: sparse-minimiser
    question: Is the network of least norm sparse, and unique?
    sentence: The network of least norm needs no more atoms than there are training points. Solving it twice gives the same function, but its neurons are not unique.
    verdict: corrected
    claims: [optimal, sparse, unique-]
    figure: b_sparse_minimizer certificate

  - id: ring-arcs
    question: On the ring, is the error a sum over arcs, which falls as $n^{-4}$ in both regimes?
    sentence: On the ring, the error is a sum over arcs, and falls as $n^{-4}$ for both the feature regime and the NTK. The printed prefactor needs a correction.
    verdict: corrected
    claims: [arc-sum, parabolas, ring-ntk, ring-feature, prefactor-]
    figure: d_circle arcs

  - id: spectral-ansatz
    question: Do predictors learn the harmonics below a cutoff, and put noise above it?
    sentence: Predictors learn the harmonics below a cutoff and put noise above it, as the derivation of Eq. 3.4 assumes.
    verdict: reproduced
    claims: [ansatz-learnt, ansatz-flat, ansatz-gaussian, ansatz-unrelated, ansatz-cutoff]
    figure: e_spectral_bias ansatz

  - id: replica-formula
    question: Does the replica formula predict a kernel's error?
    sentence: The replica formula, with a missing factor restored, predicts a kernel's error in twenty dimensions. In two to five it gets the slope and misses the height.
    verdict: mixed
    claims: [replica-degree, replica-amplitude, replica-slope]
    figure: f_replica curves

  - id: descent-reaches-the-limits
    question: Does gradient descent reach the two limits that the theory studies?
    sentence: Gradient descent reaches the NTK. It closes on the network of least norm too slowly to arrive in our runs, and the α-trick ends at another function.
    verdict: mixed
    claims: [descent-]
    figure: g_gradient_descent solutions

  - id: descent-recipes
    question: Do the authors' own recipes for gradient descent give their results in five dimensions?
    sentence: In five dimensions, the authors' own gradient descent has an error about 300 times the NTK's at 256 points, and their α-trick ends with a few hundred distinct neurons of 10,000.
    verdict: reproduced
    claims: [recipe-lazy-wins, recipe-settles, recipe-alpha-sparse]
    figure: g_gradient_descent recipes

  - id: smooth-activations
    question: With a smooth activation, does the feature regime still lose?
    sentence: With a smooth activation the feature regime still loses on the constant, and the curves leave the ReLU's power laws.
    verdict: reproduced
    claims: [softplus-]
    figure: 06_conclusion softplus

  - id: images-sparse
    question: On images, do the neurons become sparse?
    sentence: On CIFAR-10, the neurons of the feature regime gather in a few directions.
    verdict: reproduced
    claims: [images-sparse]
    figure: 05_images sparsity

  - id: images-deformations
    question: Is the feature regime more sensitive to deformations of an image?
    sentence: If perturbed images are rescaled, the feature regime is the more sensitive to deformations on all three sets, on average over the sizes. With thousands of images from Fashion-MNIST or CIFAR-10 the difference fades, and without rescaling it reverses.
    verdict: mixed
    claims: [deformations-]
    figure: 05_images published

  - id: roughness-along-the-dial
    question: Does the network become less sensitive to deformations as flattening lowers its error?
    sentence: Flattening lowers the network's error and raises its sensitivity to deformations, if the perturbed images are not rescaled. With rescaling that falls on MNIST alone, on average over the sizes.
    verdict: mixed
    claims: [dial-rough, dial-rescaled]
    figure: 13_collapse roughness

  - id: convolutions
    question: Does a small convolutional network beat its own linearisation?
    sentence: Under gradient descent a small convolutional network beats its own linearisation on CIFAR-10, where that is a weak rival, and without pooling loses to it on MNIST and Fashion-MNIST. With Adam it wins on Fashion-MNIST too.
    verdict: mixed
    claims: [wiring-conv]
    figure: 12_convolutions architectures

  - id: low-frequencies
    question: Does replacing an image's low frequencies favour the network?
    sentence: Replacing the low frequencies of Fashion-MNIST with noise favours the network over the NTK. With 20,000 images, it goes from a point behind to as much as seven ahead.
    verdict: reproduced
    claims: [frequency-low]
    figure: 08_frequency_noise full

  - id: high-frequencies
    question: Given many images, does noise in their high frequencies favour the network?
    sentence: With 50,000 images, noise in the high frequencies favours the network over the NTK, by about three points. With 2,500 it favours the kernel.
    verdict: reproduced
    claims: [frequency-high-full]
    figure: 08_frequency_noise full

  - id: staircases
    question: In a large enough dimension, do the errors of random features and of kernels follow the staircases of the two theorems?
    sentence: By a formula that matches our simulations, both staircases are there at $d = 10^{24}$. But the kernel's keeps narrow spikes, which the poster's Theorem 2 leaves out.
    verdict: mixed
    claims: [staircase-, two-spheres-]
    figure: k_staircases staircases

# A reason is used only in the published edition, for the claims that have its verdict.
reasons:
  - claims: [alpha-atoms]
    verdict: refuted
    reason: The atoms' share of $n$ is still rising at these sizes, though their mean number stays below $n$.
  - claims: [alpha-error-d3]
    verdict: refuted
    reason: Finite training time, and no refutation; four times the steps cut the error at the largest size by about two fifths.
  - claims: [alpha-error-d5]
    verdict: refuted
    reason: Finite size, at least in part; over these sizes the exact minimiser's slope is too steep as well.
  - claims: [descent-min-l1]
    verdict: refuted
    reason: Finite training time, and no refutation; with ten times the steps the distance is down to about the bound.
  - claims: [deformations-fashion, deformations-mean-fashion, deformations-code-fashion, deformations-full-fashion]
    verdict: refuted
    reason: From 1,250 images on, the order reverses. The network also responds more to plain noise, which $R_f$ divides by; with rescaled inputs the paper's order holds on average.
  - claims: [deformations-cifar10, deformations-code-cifar10]
    verdict: refuted
    reason: The ratio falls at every step in $n$, and is below 1 at the largest size; we have not found why.
  - claims: [translations-fashion]
    verdict: refuted
    reason: Without rescaling the order reverses on large training sets, as it does for deformations; with rescaling it holds at every size.
  - claims: [frequency-high-small]
    verdict: refuted
    reason: The network needs more images to find the useful directions; the authors use over twenty times as many.
  - claims: [frequency-high-large]
    verdict: inconclusive
    reason: The two curves meet at about this size. With 50,000 images the noise does favour the network.
  - claims: [plateau-flat]
    verdict: refuted
    reason: The plateaus are a limit of large $d$; at ours the steps are too close together to leave one flat.
  - claims: [collapse-spread]
    verdict: refuted
    reason: The corner of the effective dimension is a limit of large $d$; at ours a smooth form fits better.
  - claims: [wiring-conv, wiring-shift]
    verdict: refuted
    reason: Once the noise of a narrow kernel is averaged out, the linearised network is the better one here.
  - claims: [smoother-]
    verdict: refuted
    reason: Training makes these small networks more sensitive; the paper's expectation concerns deep ones.
  - claims: [cause-half, cause-reach]
    verdict: refuted
    reason: At the reach that images allow, averaging leaves most of the gap even on the sphere, where the cause is known.
  - claims: [rival-stop]
    verdict: refuted
    reason: Another stop leaves most of the gap, so the stop rule is not its main cause.
  - claims: [dense-rival]
    verdict: refuted
    reason: On this set the small convolutional network is worse than a plain fully connected kernel.
  - claims: [dial-rough, dial-rescaled]
    verdict: refuted
    reason: The flat network is the more sensitive one, although it makes fewer errors.
  - claims: [sparsity-mnist, sparsity-fashion]
    verdict: refuted
    reason: Sparsity does harm by itself, at a high effective rank.
  - claims: [rule-sphere]
    verdict: refuted
    reason: No setting of the dial is as good as the kernel there, so no choice among them can be.
  - claims: [meeting-fading, meeting-jump]
    verdict: refuted
    reason: Opposite signs meet here, though gently. Over the last doubling of $n$ the interval holds the prediction.
  - claims: [crossing-saved]
    verdict: refuted
    reason: The solver does save norm, but the saving falls faster than the argument says; we have not found why.
  - claims: [tuned-feature, tuned-ntk]
    verdict: refuted
    reason: Finite size is the likely cause; over the larger sizes alone the slope is nearer to the prediction.
  - claims: [noise-replica]
    verdict: refuted
    reason: In six dimensions the NTK's error is still falling at our largest size.
  - claims: [cause-copies]
    verdict: refuted
    reason: Noisy copies narrow the gap more, by making the kernel machine worse.
  - claims: [gaussian-ntk]
    verdict: refuted
    reason: These sizes are short of the limit; the replica formula follows the slope at larger ones, and tends to Eq. 3.4.
  - claims: [gaussian-feature]
    verdict: refuted
    reason: Finite size is the likely cause, but we have no test of that for the feature regime.
  - claims: [ansatz-weights-rough-ntk]
    verdict: not reproduced
    reason: Finite size, and no refutation; with eight times the points the exponent is within a few percent of the prediction.
  - claims: [atoms-linear]
    verdict: refuted
    reason: The paper only bounds the atoms by a multiple of $n$; at these sizes their share of $n$ is still rising.
  - claims: [replica-amplitude]
    verdict: refuted
    reason: The formula underestimates the error, more so in fewer dimensions; the paper uses it only for exponents.
  - claims: [border-lazy-mnist]
    verdict: refuted
    reason: The kernel responds far less to the border than to noise, though Fig. H.1 does not show MNIST.
  - claims: [border-lazy-fashion]
    verdict: refuted
    reason: Without rescaling, the kernel responds less to the border than to noise, until it has thousands of images.
  - claims: [border-either-fashion]
    verdict: not reproduced
    reason: The value is about 0.8 with few images. At the authors' largest size it cannot be told from 1.
  - claims: [deformation-authors]
    verdict: not reproduced
    reason: The authors' temperature comes from an estimate for a large cut-off, and moves pixels by less than stated.
  - claims: [staircase-kernel]
    verdict: not reproduced
    reason: The error has a spike wherever $n$ equals the number of low-degree modes on the noise sphere, and the spikes do not get lower as $d$ grows.
  - claims: [increments-]
    verdict: corrected
    reason: The exponent of squared increments stops growing at $\nu_t = 1$, where a logarithm appears.
  - claims: [even-teacher]
    verdict: corrected
    reason: An even power makes the teacher a polynomial, which is infinitely smooth.
  - claims: [unique-measure]
    verdict: corrected
    reason: Weight can move from a neuron to its antipode with no change to the function or the norm.
  - claims: [ntk-mass]
    verdict: corrected
    reason: Both kinks of the NTK have the mass $-1/\pi$; the constant $c = -5$ is not affected.
  - claims: [prefactor-]
    verdict: corrected
    reason: The integral is over $dx/2\pi$, and the estimate below it has $(c + k^2)^2$; the exponent is not affected.
  - claims: [ring-rfk]
    verdict: corrected
    reason: Section 3 says $n^{-6}$, where the paper's own Eq. 3.4a gives $n^{-8}$.
  - claims: [replica-degree]
    verdict: corrected
    reason: Eq. F.1 lacks the factor $1/(1-\gamma)$, which changes no exponent.
