#include "gibbs/verdict.hpp"

#include <array>

namespace coalign::gibbs {
namespace {

struct Term {
  double weight;
  double usual;  ///< The mean over objects that were rightly found.
  const char* doubt;
};

// A logistic regression, which `python bench/objects.py --fit` repeats.
constexpr double kUsualOdds = 4.58;
constexpr std::array kTerms{
    Term{9.21, 0.73, "no place stands out from the rest"},
    Term{5.81, 0.72, "the best place does not have the prototype's shape"},
    Term{-9.08, 0.07, "the prototype fits the best place only when distorted"},
    Term{1.20, 1.97, "the best place has another kind of texture"},
    Term{3.00, 0.93, "the best place has another kind of texture"},
    Term{-8.80, 0.24, "the best place has an outline, but little else in common with the prototype"},
};

constexpr double kTrialTurn = 0.5;  ///< Radians.
constexpr double kFullFrame = 0.9;
/// Below it there is no outline at all, however well the texture fits.
constexpr double kLeastSeparation = 0.2;
constexpr double kLeastShare = 0.55;  ///< Of the prototype's own separation.

}  // namespace

Verdict judge(const Prototype& prototype, const Search& search, const Peak& peak) {
  const Matrix3& pose = peak.path.back().pose;
  const Cues cues = search.cues(pose);
  const double turned =
      (search.energy(pose * turn_by(kTrialTurn)) + search.energy(pose * turn_by(-kTrialTurn))) / 2;
  Verdict verdict;
  verdict.evidence = {
      peak.margin,   peak.path.back().energy - turned, std::abs(stretch_of(pose)) / side_of(pose),
      cues.likeness, search.texture_energy(pose),      cues.edge};
  if (std::pow(side_of(prototype.pose), 2) > kFullFrame * prototype.size.area()) {
    verdict.doubt =
        "the mask fills the prototype and outlines nothing, so only the very same pixels can be found";
    return verdict;
  }
  if (cues.separation < std::max(kLeastSeparation, kLeastShare * prototype.layout.own_cues().separation)) {
    verdict.doubt = "the best place hardly differs from its surround";
    return verdict;
  }
  double odds = kUsualOdds;
  double worst = HUGE_VAL;
  for (std::size_t i = 0; i < kTerms.size(); ++i) {
    const Term& term = kTerms.at(i);
    const double gain = term.weight * (verdict.evidence[i] - term.usual);
    odds += gain;
    if (gain < worst) verdict.doubt = term.doubt;
    worst = std::min(worst, gain);
  }
  verdict.confidence = 1 / (1 + std::exp(-odds));
  return verdict;
}

}  // namespace coalign::gibbs
