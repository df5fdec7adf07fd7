#include "coalign/boosting/boost.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "boosting/samples.hpp"

namespace coalign {
namespace {

/// The cascade of ever nearer false alarms: each third of the rounds admits negatives down to one of these
/// distances, in tolerances. They enter weighted by the vote so far, so only its false alarms count.
constexpr std::array<double, 3> kAdmitted{4, 2.5, kNearestNegative};
constexpr std::size_t kThresholdsTried = 200;
constexpr std::size_t kSourcesTriedExactly = 4;
/// A further ball must gain this much weight, of a total of 1, or it is fitting one odd example.
constexpr double kLeastGain = 0.01;
/// Keeps the weight of a member that makes no mistake finite.
constexpr double kLeastError = 0.01;

/// The weight of the positives less that of the negatives, for a ball of each radius.
using Gains = Radii;

double best_of(const Gains& gains) { return *std::max_element(gains.begin(), gains.end()); }

/// A member in the making: balls at ranks `first` to `last` of the source's leading `passing` entries.
struct Candidate {
  const Source* source = nullptr;
  std::size_t passing = 0;
  std::size_t first = 0;
  std::size_t last = 0;
  double gain = 0;
  std::vector<double> radii;
  std::vector<bool> holds;  // by sample
};

/// Positives weigh +1/2 in all and negatives -1/2, which refits the vote's threshold in every round.
struct Weighting {
  std::vector<double> weights;
  double threshold = 0;
};

Weighting reweigh(const std::vector<Sample>& samples, const std::vector<double>& votes, double admitted) {
  Weighting weighting{std::vector<double>(samples.size())};
  double positives = 0;
  double negatives = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const Sample& sample = samples[i];
    if (!sample.positive && sample.distance < admitted) continue;
    const double margin = sample.positive ? votes[i] : -votes[i];
    weighting.weights[i] = margin == 0 ? sample.weight : sample.weight * std::exp(-margin);
    (sample.positive ? positives : negatives) += weighting.weights[i];
  }
  if (positives == 0) throw std::invalid_argument("no proposer came near the truth of any pair");
  negatives = std::max(negatives, std::numeric_limits<double>::min());
  for (std::size_t i = 0; i < samples.size(); ++i) {
    weighting.weights[i] /= samples[i].positive ? 2 * positives : -2 * negatives;
  }
  weighting.threshold = (std::log(negatives) - std::log(positives)) / 2;
  return weighting;
}

/// Adds the samples of a site, but for those `held` already.
void add_gains(const Site& site, const std::vector<double>& weights, const std::vector<bool>* held,
               Gains& gains) {
  Gains rings{};
  for (const auto [sample, level] : site.hits) {
    if (held == nullptr || !(*held)[sample]) rings[level] += weights[sample];
  }
  std::partial_sum(rings.begin(), rings.end(), rings.begin());
  std::transform(rings.begin(), rings.end(), gains.begin(), gains.begin(), std::plus<>());
}

/// The source's best threshold and ranks (its k-th alone, or its n best), as if its balls never overlapped.
Candidate outline(const Source& source, const std::vector<Gains>& site_gains) {
  const auto& entries = source.entries;
  const std::size_t stride = entries.size() / kThresholdsTried + 1;
  std::array<Gains, kMostRanks> by_rank{};
  Candidate best;
  const auto consider = [&](std::size_t passing, std::size_t first, std::size_t last, double gain) {
    if (gain > best.gain) best = {&source, passing, first, last, gain, {}, {}};
  };
  for (std::size_t passing = 1, tried = 0; passing <= entries.size(); ++passing) {
    const Source::Entry& entry = entries[passing - 1];
    Gains& gains = by_rank[entry.rank];
    std::transform(gains.begin(), gains.end(), site_gains[entry.site].begin(), gains.begin(), std::plus<>());
    if (passing < entries.size() && (passing < tried + stride || entries[passing].score == entry.score))
      continue;
    tried = passing;
    double leading = kLeastGain;
    for (std::size_t rank = 0; rank < kMostRanks; ++rank) {
      const double gain = best_of(by_rank[rank]);
      leading += gain - kLeastGain;
      consider(passing, rank, rank, gain);
      consider(passing, 0, rank, leading);
    }
  }
  return best;
}

/// Chooses the radii greedily, rank by rank, and counts each sample once.
void fit_radii(Candidate& candidate, const TrainingSet& set, const std::vector<double>& weights) {
  candidate.gain = 0;
  candidate.holds.assign(weights.size(), false);
  for (std::size_t rank = candidate.first; rank <= candidate.last; ++rank) {
    std::vector<const Site*> sites;
    for (std::size_t i = 0; i < candidate.passing; ++i) {
      const Source::Entry& entry = candidate.source->entries[i];
      if (entry.rank == rank) sites.push_back(&set.sites[entry.site]);
    }
    Gains gains{};
    for (const Site* site : sites) add_gains(*site, weights, &candidate.holds, gains);
    const auto level = std::max_element(gains.begin(), gains.end()) - gains.begin();
    if (gains[level] < kLeastGain) break;
    candidate.gain += gains[level];
    candidate.radii.resize(rank);
    candidate.radii.push_back(set.radii[level]);
    for (const Site* site : sites) {
      for (const Site::Hit hit : site->hits) {
        if (hit.level <= level) candidate.holds[hit.sample] = true;
      }
    }
  }
}

/// The weak classifier of least weighted error, which is 1/2 less its gain.
Candidate best_candidate(const TrainingSet& set, const std::vector<double>& weights) {
  std::vector<Gains> site_gains(set.sites.size());
  for (std::size_t i = 0; i < set.sites.size(); ++i) add_gains(set.sites[i], weights, nullptr, site_gains[i]);
  std::vector<Candidate> candidates;
  for (const Source& source : set.sources) {
    if (Candidate candidate = outline(source, site_gains); candidate.gain > 0)
      candidates.push_back(std::move(candidate));
  }
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](const Candidate& a, const Candidate& b) { return a.gain > b.gain; });
  candidates.resize(std::min(candidates.size(), kSourcesTriedExactly));
  Candidate best;
  for (Candidate& candidate : candidates) {
    fit_radii(candidate, set, weights);
    if (candidate.gain > best.gain) best = std::move(candidate);
  }
  return best;
}

Member as_member(const Candidate& candidate) {
  const auto& [proposer, judge, entries] = *candidate.source;
  const std::size_t passing = candidate.passing;
  const double threshold =
      (entries[passing - 1].score + entries[std::min(passing, entries.size() - 1)].score) / 2;
  const double error = std::max(0.5 - candidate.gain, kLeastError);
  return {proposer, judge, threshold, candidate.radii, std::log((1 - error) / error)};
}

void check(const std::vector<Example>& examples, const BoostOptions& options) {
  if (options.members < 1 || options.members > kMostMembers) {
    throw std::invalid_argument("an ensemble has 1 to " + std::to_string(kMostMembers) + " members");
  }
  if (options.negatives < 0) throw std::invalid_argument("the number of negatives cannot be negative");
  if (options.dimensions != 2 && options.dimensions != 6) {
    throw std::invalid_argument("the space of the vote has 2 or 6 dimensions");
  }
  for (const Example& example : examples) {
    validate(example.findings);
    if (example.truth && !(invert(*example.truth).allFinite() && example.tolerance > 0)) {
      throw std::invalid_argument("an example's truth must be invertible, and its tolerance positive");
    }
  }
}

}  // namespace

Ensemble boost_ensemble(const std::vector<Example>& examples, const BoostOptions& options) {
  check(examples, options);
  const TrainingSet set = draw_samples(examples, options);
  Ensemble ensemble;
  ensemble.dimensions = options.dimensions;
  std::vector<double> votes(set.samples.size());
  const auto rounds = static_cast<std::size_t>(options.members);
  for (std::size_t phase = 0; phase < kAdmitted.size(); ++phase) {
    while (ensemble.members.size() * kAdmitted.size() < (phase + 1) * rounds) {
      if (options.execution.checkpoint) options.execution.checkpoint();
      const Candidate best = best_candidate(set, reweigh(set.samples, votes, kAdmitted[phase]).weights);
      if (best.gain <= 0) break;
      const double weight = ensemble.members.emplace_back(as_member(best)).weight;
      for (std::size_t i = 0; i < votes.size(); ++i) votes[i] += best.holds[i] ? weight : 0;
      if (0.5 - best.gain <= kLeastError) break;  // A faultless member would only be chosen again.
    }
  }
  ensemble.threshold = reweigh(set.samples, votes, kAdmitted.back()).threshold;
  return ensemble;
}

}  // namespace coalign
