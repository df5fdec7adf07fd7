#include "coalign/register.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "coalign/geometry/fit.hpp"
#include "pipeline/reasons.hpp"
#include "pipeline/search.hpp"

namespace coalign {
namespace {

/// A pose that rests on nothing, and may be anywhere on the fixed image.
Refinement unrefined(const Matrix3& pose, const Findings& findings) {
  Refinement guess;
  guess.matrix = pose;
  guess.error = std::sqrt(findings.fixed.area());
  guess.covariance = covariance_of_shift(pose, findings.space.transform,
                                         Eigen::Matrix2d::Identity() * findings.fixed.area() / 2);
  return guess;
}

Matrix3 blind_guess(const Findings& findings) {
  const auto& [transform, prior] = findings.space;
  return prior ? nearest_in_family(prior->matrix, findings.moving, transform)
               : shift_by(findings.fixed.centre() - findings.moving.centre());
}

Registration conclude(const Search& search, bool thorough) {
  const Findings& findings = search.findings();
  const Verdict& verdict = search.verdict();
  const Matrix3 pose = verdict.vote ? verdict.vote->matrix : blind_guess(findings);
  const bool worth_refining = verdict.vote && (verdict.accepted || thorough);
  Registration result{worth_refining ? search.refined(pose) : unrefined(search.restored(pose), findings),
                      false,
                      verdict.confidence,
                      {},
                      {}};
  for (const Proposal& proposal : findings.proposals) result.proposers.push_back(proposal.proposer);
  // Several fits to parts of the scene seem ambiguous, when the cause is too narrow a transform.
  if (worth_refining && (verdict.accepted || (verdict.ambiguous && result.misfit > 0)))
    result.reason = reason_for_inaccuracy(result, findings.space.transform, verdict.vote->width);
  result.ok = verdict.accepted && result.reason.empty();
  if (verdict.accepted && !result.ok) result.confidence *= kEvenOdds;
  if (!result.ok && result.reason.empty()) result.reason = reason_for_doubt(search);
  return result;
}

Registration conclude_either(const Search& plain, const Search& mirrored, bool thorough) {
  const Verdict& first = plain.verdict();
  const Verdict& second = mirrored.verdict();
  if (!first.vote || !second.vote) return conclude(second.vote ? mirrored : plain, thorough);
  const bool mirror_wins = second.vote->winner.scores[0] > first.vote->winner.scores[0];
  Registration result = conclude(mirror_wins ? mirrored : plain, thorough);
  const Hypothesis& winner = (mirror_wins ? second.vote : first.vote)->winner;
  const Hypothesis& rival = (mirror_wins ? first.vote : second.vote)->winner;
  if (result.ok && contends(plain.ensemble(), plain.findings(), winner, rival)) {
    result.ok = false;
    result.confidence *= kEvenOdds;
    result.reason =
        "the match is ambiguous: the mirror image fits about as well, as in a symmetric scene; flip the "
        "image if "
        "it needs that, and search without the mirror";
  }
  return result;
}

}  // namespace

Registration register_images(ImageView moving, ImageView fixed, const RegisterOptions& options) {
  const MemoryScope memory;
  Workers workers(options.execution);
  const SearchSpace space{options.transform, options.prior};
  Search search(moving, fixed, space, has_mirrored_prior(options, moving), options, workers);
  const Stages stages = options.thorough ? Stages::until_certain : Stages::first;
  search.run(stages);

  Registration result;
  if (options.mirror && !options.prior) {
    Search other(moving, fixed, space, true, options, workers);
    other.run(search.verdict().certain ? Stages::first : stages);
    result = conclude_either(search, other, options.thorough);
  } else {
    workers.for_each(search.verdict().accepted && !options.prior ? 2 : 1, [&](int i) {
      if (i == 0) result = conclude(search, options.thorough);
      if (i == 1) std::ignore = search.looks_symmetric(search.verdict().vote->matrix);  // Kept for below.
    });
    if (!result.ok && options.thorough && search.verdict().certain) {
      // The place is right but the pose would not refine, and a later proposer may start nearer.
      search.run(Stages::all);
      result = conclude(search, true);
    }
    if (result.ok) {
      result.reason = reason_for_better_mirror(search, moving, fixed, options, workers);
      result.ok = result.reason.empty();
      if (!result.ok) result.confidence = 1 - result.confidence;
    }
  }
  if (!result.ok && options.thorough && !search.verdict().accepted && !search.verdict().ambiguous) {
    const std::string cause = reason_beyond_search(search, moving, fixed, options, workers);
    if (!cause.empty()) result.reason = cause;
  }
  return result;
}

}  // namespace coalign
