#include "gibbs/pose.hpp"

#include <algorithm>
#include <numeric>

namespace coalign::gibbs {
namespace {

using Step = Eigen::Matrix<double, 6, 1>;
using Curvature = Eigen::Matrix<double, 6, 6>;

/// A typical distance from the centroid: it makes turns comparable with shifts.
constexpr double kArm = 0.5;
constexpr double kFirstStep = 0.04;  ///< Object units, as are the next two.
constexpr double kLongestStep = 0.12;
constexpr double kShortestStep = 0.001;

Slope per_arm(Slope slope) {
  slope.leftCols<2>() /= kArm;
  return slope;
}

}  // namespace

double distance(const Matrix3& pose, const Matrix3& other) {
  Slope gap = (pose - other).topRows<2>();
  gap.leftCols<2>() *= kArm;
  return std::sqrt(gap.squaredNorm() / std::norm(similarity_of(pose)));
}

std::vector<Candidate> climb(const Objective& objective, const Matrix3& start, int steps) {
  const double side = side_of(start);
  const auto measure = [&](const Matrix3& pose, Step& gradient) {
    Slope slope = Slope::Zero();
    const double energy = objective(pose, slope);
    gradient = side * per_arm(slope).reshaped();
    return Candidate{pose, energy};
  };
  Step gradient;
  std::vector<Candidate> path{measure(start, gradient)};
  Curvature inverse = Curvature::Identity() * kFirstStep / (gradient.norm() + 1e-12);
  for (int taken = 0; taken < steps; ++taken) {
    Step step = inverse * gradient;
    step *= std::min(1.0, kLongestStep / (step.norm() + 1e-12));
    Step next_gradient;
    for (;; step *= 0.35) {
      if (!(step.norm() > kShortestStep)) return path;
      Matrix3 pose = path.back().pose;
      pose.topRows<2>() += side * per_arm(step.reshaped(2, 3));
      if (pose(0, 0) * pose(1, 1) <= pose(0, 1) * pose(1, 0)) continue;
      const Candidate next = measure(pose, next_gradient);
      if (next.energy > path.back().energy) {
        path.push_back(next);
        break;
      }
    }
    const Step change = gradient - next_gradient;
    gradient = next_gradient;
    if (const double bend = change.dot(step); bend > 0) {  // BFGS
      const Curvature mix = Curvature::Identity() - step * change.transpose() / bend;
      const Curvature half = mix.lazyProduct(inverse);
      inverse = half.lazyProduct(mix.transpose()) + step * step.transpose() / bend;
    }
  }
  return path;
}

std::vector<std::size_t> distinct(const std::vector<Candidate>& candidates, std::size_t most) {
  constexpr double kApart = 0.12;
  std::vector<std::size_t> order(candidates.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](auto a, auto b) { return candidates[a].energy > candidates[b].energy; });
  std::vector<std::size_t> kept;
  for (const std::size_t index : order) {
    if (kept.size() == most) break;
    const auto close = [&](auto better) {
      return distance(candidates[index].pose, candidates[better].pose) < kApart;
    };
    if (std::none_of(kept.begin(), kept.end(), close)) kept.push_back(index);
  }
  return kept;
}

}  // namespace coalign::gibbs
