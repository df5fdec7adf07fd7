#include "coalign/boosting/vote.hpp"

#include <algorithm>

#include "boosting/pose_space.hpp"
#include "coalign/solvers/best_intersection.hpp"

namespace coalign {
namespace {

constexpr double kTieBreakWeight = 1e-6;
/// A share of the overlap's width, from within which refinement finds its way back to a polished pose.
constexpr double kMostStray = 0.005;
/// Likewise a share. Nearer poses are rough fits to one place, as weak evidence gives, and no rivals.
constexpr double kElsewhere = 2 * kSamePose;

struct Ballot {
  const Hypothesis* hypothesis;
  double radius;  // a share of the overlap's width
  double weight;
  int owner;
};

bool can_vote(const Member& member, const Findings& findings) {
  return member.proposer.empty() ||
         std::any_of(findings.proposals.begin(), findings.proposals.end(),
                     [&](const Proposal& proposal) { return proposal.proposer == member.proposer; });
}

std::vector<Ballot> collect(const Ensemble& ensemble, const Findings& findings, const PoseSpace& space) {
  std::vector<Ballot> cast;
  int owner = 0;
  for (const Member& member : ensemble.members) {
    const auto ranked = ranking(findings, space, member.proposer, member.judge, member.radii.size());
    for (std::size_t rank = 0; rank < ranked.size(); ++rank) {
      const bool passes =
          member.judge.empty() || ranked[rank]->scores[findings.column_of(member.judge)] >= member.threshold;
      if (passes && member.radii[rank] > 0)
        cast.push_back({ranked[rank], member.radii[rank], member.weight, owner});
    }
    ++owner;
  }
  cast.push_back({findings.favourite(), kSamePose, kTieBreakWeight, owner});
  return cast;
}

Ballots as_balls(const std::vector<Ballot>& cast, const PoseSpace& space) {
  Ballots ballots;
  ballots.centre = space.centre();
  ballots.balls.centers.resize(static_cast<Eigen::Index>(cast.size()), space.dimensions());
  ballots.balls.radii.resize(ballots.balls.centers.rows());
  Eigen::Index row = 0;
  for (const Ballot& ballot : cast) {
    const Matrix3& pose = ballot.hypothesis->matrix;
    ballots.balls.centers.row(row) = space.place_of(pose).head(space.dimensions());
    ballots.balls.radii[row++] = ballot.radius * space.width_under(pose);
    ballots.weights.push_back(ballot.weight);
    ballots.owners.push_back(ballot.owner);
  }
  return ballots;
}

bool outscores(const Hypothesis& a, const Hypothesis& b) {
  return !a.scores.empty() && a.scores[0] > b.scores[0];
}

/// Sorts the hypotheses into those that are the winner's answer and its rivals.
void compare_with_winner(const Findings& findings, int dimensions, Vote& outcome) {
  const Matrix3& pose = outcome.winner.matrix;
  const PoseSpace space(findings, pose, dimensions);
  outcome.width = space.width_under(pose);
  for (const Proposal& proposal : findings.proposals) {
    bool found = false;
    for (const Hypothesis& other : proposal.hypotheses) {
      if (!space.distinct(pose, other.matrix)) {
        found = true;
      } else if (space.distinct(pose, other.matrix, kElsewhere) &&
                 (!outcome.rival || outscores(other, *outcome.rival))) {
        outcome.rival = other;
      }
    }
    outcome.finders += found ? 1 : 0;
  }
}

}  // namespace

Ballots cast_ballots(const Ensemble& ensemble, const Findings& findings) {
  validate(findings);
  const Hypothesis* favourite = findings.favourite();
  if (favourite == nullptr) return {};
  const PoseSpace space(findings, favourite->matrix, ensemble.dimensions);
  return as_balls(collect(ensemble, findings, space), space);
}

std::optional<Vote> vote(const Ensemble& ensemble, const Findings& findings) {
  validate(findings);
  const Hypothesis* favourite = findings.favourite();
  if (favourite == nullptr) return std::nullopt;
  const PoseSpace space(findings, favourite->matrix, ensemble.dimensions);
  const std::vector<Ballot> cast = collect(ensemble, findings, space);
  const Ballots ballots = as_balls(cast, space);
  const Intersection heaviest = best_intersection(ballots.balls, ballots.weights, ballots.owners);

  const Hypothesis* winner = cast[heaviest.members.front()].hypothesis;
  for (const int ball : heaviest.members) {
    if (outscores(*cast[ball].hypothesis, *winner)) winner = cast[ball].hypothesis;
  }
  double turnout = kTieBreakWeight;
  for (const Member& member : ensemble.members) turnout += can_vote(member, findings) ? member.weight : 0;
  PoseSpace::Place deepest = PoseSpace::Place::Zero();
  deepest.head(space.dimensions()) = heaviest.point;

  Vote outcome;
  outcome.deepest = space.pose_at(deepest, winner->matrix);
  const double stray = (deepest - space.place_of(winner->matrix)).norm() / space.width_under(winner->matrix);
  outcome.matrix = findings.judges.empty() || stray <= kMostStray ? outcome.deepest : winner->matrix;
  outcome.share = heaviest.weight / turnout;
  outcome.winner = *winner;
  compare_with_winner(findings, ensemble.dimensions, outcome);
  return outcome;
}

}  // namespace coalign
