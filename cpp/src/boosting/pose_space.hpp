#pragma once

#include <array>

#include "coalign/boosting/findings.hpp"

namespace coalign {

/// Poses closer than this share of the overlap's width are one answer.
inline constexpr double kSamePose = 0.025;

/// The space of the vote (Barbu and Ionasec, section IV): a pose is where it puts three points of the moving
/// image, or in two dimensions one. The points span the overlap, so that the distance between two affine
/// poses is their root-mean-square disagreement over it, in fixed pixels.
class PoseSpace {
 public:
  using Place = Eigen::Matrix<double, 6, 1>;  ///< Zero beyond dimensions().

  /// Spans the overlap that `pose` gives the images. Only a prior allows two `dimensions`.
  PoseSpace(const Findings& findings, const Matrix3& pose, int dimensions);

  [[nodiscard]] int dimensions() const { return 2 * count_; }
  /// The middle of the overlap, in moving pixels.
  [[nodiscard]] Point centre() const { return centre_; }
  [[nodiscard]] Place place_of(const Matrix3& pose) const;
  /// The overlap's width under `pose`, in fixed pixels: the unit of radii.
  [[nodiscard]] double width_under(const Matrix3& pose) const;
  /// Whether the poses are further apart than this share of the overlap's width.
  [[nodiscard]] bool distinct(const Matrix3& pose, const Matrix3& other, double share = kSamePose) const;
  /// The pose of the search's family at `place`; any perspective is that of the pose `near` it.
  [[nodiscard]] Matrix3 pose_at(const Place& place, const Matrix3& near) const;

 private:
  Transform transform_;
  int count_;
  std::array<Point, 3> points_;
  Point centre_;
  double width_ = 0;       // moving pixels
  double most_width_ = 0;  // fixed pixels
};

/// The hypotheses to which a member of this proposer and judge gives ranks, best first: see Member.
[[nodiscard]] std::vector<const Hypothesis*> ranking(const Findings& findings, const PoseSpace& space,
                                                     const std::string& proposer, const std::string& judge,
                                                     std::size_t most);

}  // namespace coalign
