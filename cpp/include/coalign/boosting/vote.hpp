#pragma once

#include <optional>
#include <vector>

#include "coalign/boosting/ensemble.hpp"
#include "coalign/boosting/findings.hpp"
#include "coalign/solvers/balls.hpp"

namespace coalign {

/// The balls that the members hold. A pose is where it puts three points that span the overlap, scaled so
/// that distances are root-mean-square fixed pixels; in two dimensions, where it puts `centre`.
struct Ballots {
  Balls balls;
  std::vector<double> weights;
  /// Indices of members. The last ball, of almost no weight and of no member, breaks ties.
  std::vector<int> owners;
  Point centre = Point::Zero();  ///< The middle of the overlap, in moving pixels.
};

struct Vote {
  Matrix3 deepest;  ///< The deepest point of the heaviest intersection.
  /// The answer: that point, unless near misses have drawn it away from a judged winner, which then stands.
  Matrix3 matrix;
  double share = 0;   ///< That intersection's part of the weight of the members that could vote.
  Hypothesis winner;  ///< The first judge's favourite among those whose balls meet there.
  std::optional<Hypothesis> rival;  ///< Its favourite among those that lie elsewhere.
  int finders = 0;                  ///< How many proposers have a hypothesis that is the winner's answer.
  double width = 0;                 ///< Of the overlap, in fixed pixels.
};

/// Members whose proposer is not among the findings abstain. There are no balls if there is no hypothesis.
[[nodiscard]] Ballots cast_ballots(const Ensemble& ensemble, const Findings& findings);

/// Virtual boosting (Barbu and Ionasec, section IV-A): the boosted classifier's best pose, with no search.
/// Needs only the ensemble's members and dimensions. Empty if there is no hypothesis.
[[nodiscard]] std::optional<Vote> vote(const Ensemble& ensemble, const Findings& findings);

}  // namespace coalign
