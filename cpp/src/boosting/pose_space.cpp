#include "boosting/pose_space.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "coalign/geometry/fit.hpp"

namespace coalign {
namespace {

struct Box {
  Point low;
  Point high;
};

/// Bounds the moving pixels that land in the fixed image; all of them, if none does.
Box overlap_box(const Matrix3& pose, Size moving, Size fixed) {
  const Box whole{Point::Zero(), Point(moving.width, moving.height)};
  const Matrix3 inverse = invert(pose);
  const Point far = Point::Constant(std::numeric_limits<double>::infinity());
  Box box{far, -far};
  for (const int x : {0, fixed.width}) {
    for (const int y : {0, fixed.height}) {
      const Point corner = map_point(inverse, Point(x, y));
      if (!corner.allFinite()) return whole;
      box = {box.low.cwiseMin(corner), box.high.cwiseMax(corner)};
    }
  }
  box = {box.low.cwiseMax(whole.low), box.high.cwiseMin(whole.high)};
  return (box.high - box.low).minCoeff() >= 1 ? box : whole;
}

}  // namespace

PoseSpace::PoseSpace(const Findings& findings, const Matrix3& pose, int dimensions)
    : transform_(findings.space.transform), count_(dimensions == 2 && findings.space.prior ? 1 : 3) {
  const Box box = overlap_box(pose, findings.moving, findings.fixed);
  const Point extent = box.high - box.low;
  centre_ = (box.low + box.high) / 2;
  width_ = std::sqrt(extent.prod());
  most_width_ = std::sqrt(findings.fixed.area());
  // This triangle has the box's second moments.
  const Point reach = count_ == 1 ? Point(0, 0) : Point(extent / std::sqrt(6.0));
  for (std::size_t i = 0; i < points_.size(); ++i) {
    const double angle = 2 * kPi * static_cast<double>(i) / 3;
    points_[i] = centre_ + reach.cwiseProduct(Point(std::cos(angle), std::sin(angle)));
  }
}

PoseSpace::Place PoseSpace::place_of(const Matrix3& pose) const {
  Place place = Place::Zero();
  for (Eigen::Index i = 0; i < count_; ++i) place.segment<2>(2 * i) = map_point(pose, points_[i]);
  return place / std::sqrt(count_);
}

double PoseSpace::width_under(const Matrix3& pose) const {
  return std::min(most_width_, width_ * scale_at(pose, centre_));
}

bool PoseSpace::distinct(const Matrix3& pose, const Matrix3& other, double share) const {
  return (place_of(pose) - place_of(other)).norm() > share * width_under(pose);
}

Matrix3 PoseSpace::pose_at(const Place& place, const Matrix3& near) const {
  std::vector<Point> from;
  std::vector<Point> to;
  for (Eigen::Index i = 0; i < count_; ++i) {
    from.push_back(map_point(near, points_[i]));
    to.emplace_back(place.segment<2>(2 * i) * std::sqrt(count_));
  }
  const Transform family = count_ == 1 ? Transform::translation : std::min(transform_, Transform::affine);
  const Matrix3 pose = fit_transform(from, to, family) * near;
  return invert(pose).allFinite() ? pose : near;
}

std::vector<const Hypothesis*> ranking(const Findings& findings, const PoseSpace& space,
                                       const std::string& proposer, const std::string& judge,
                                       std::size_t most) {
  std::vector<const Hypothesis*> all;
  for (const Proposal& proposal : findings.proposals) {
    if (!proposer.empty() && proposal.proposer != proposer) continue;
    for (const Hypothesis& hypothesis : proposal.hypotheses) all.push_back(&hypothesis);
  }
  if (!proposer.empty()) {
    all.resize(std::min(all.size(), most));
    return all;
  }
  const std::size_t column = findings.column_of(judge);
  std::stable_sort(all.begin(), all.end(), [column](const Hypothesis* a, const Hypothesis* b) {
    return a->scores[column] > b->scores[column];
  });
  std::vector<const Hypothesis*> kept;
  for (const Hypothesis* next : all) {
    if (kept.size() == most) break;
    const auto differs = [&](const Hypothesis* better) {
      return space.distinct(better->matrix, next->matrix);
    };
    if (std::all_of(kept.begin(), kept.end(), differs)) kept.push_back(next);
  }
  return kept;
}

}  // namespace coalign
