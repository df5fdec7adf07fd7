#include "members/polish.hpp"

#include <Eigen/Cholesky>
#include <cmath>

namespace coalign {
namespace {

/// A correction, as displacements in pixels at the blocks' usual distance from their centre: shift (2), turn,
/// zoom, shear (2) and tilt (2). Each family uses the first few.
using Motion = Eigen::Matrix<double, 8, 1>;
using Jacobian = Eigen::Matrix<double, 2, 8>;
using Curvature = Eigen::Matrix<double, 8, 8>;

constexpr std::array<int, 5> kMotionsOf{2, 3, 4, 6, 8};
constexpr int kTurnAndZoom = 2;
constexpr int kShear = 4;
constexpr int kTilt = 6;

constexpr double kLatticeStep = 0.7;  // Pixels.
/// What a motion of one pixel costs, in z. Without this spring, a weak pose drifts off to a chance peak.
constexpr double kStiffness = 0.07;
/// How many times dearer shear and tilt are, being rare.
constexpr double kShearStiffness = 4;

Jacobian jacobian_at(const Point& p) {
  const double x = p.x();
  const double y = p.y();
  return (Jacobian() << 1, 0, -y, x, x, y, x * x, x * y,  //
          0, 1, x, y, -y, x, x * y, y * y)
      .finished();
}

int nearest(double value) { return static_cast<int>(value + 64.5) - 64; }

class Fit {
 public:
  Fit(const std::vector<Block>& blocks, Transform transform)
      : blocks_(blocks), motions_(kMotionsOf.at(static_cast<std::size_t>(transform))) {
    for (const Block& block : blocks) centre_ += block.centre / static_cast<double>(blocks.size());
    double squares = 0;
    double variance = 0;
    for (const Block& block : blocks) squares += (block.centre - centre_).squaredNorm();
    radius_ = std::max(4.0, std::sqrt(squares / static_cast<double>(blocks.size())));
    for (const Block& block : blocks) {
      jacobians_.push_back(jacobian_at((block.centre - centre_) / radius_));
      variance += block.variance;
    }
    stiffness_ = kStiffness * std::sqrt(variance);
    for (int y = 0; y < 8; ++y) {
      for (int x = 0; x < 8; ++x)
        shift_cost_(y, x) = static_cast<float>(stiffness_ / 2 * Point(x - kReach, y - kReach).squaredNorm());
    }
  }

  /// Tries a lattice of two motions, each with every whole shift.
  void search(int first, int steps) {
    if (motions_ <= first && first > kTurnAndZoom) return;

    const int steps_a = motions_ > first ? steps : 0;
    const int steps_b = motions_ > first + 1 ? steps : 0;
    Motion start = motion_;
    start.head<2>().setZero();
    std::vector<Point> base;
    base.reserve(blocks_.size());
    for (const Jacobian& jacobian : jacobians_) base.emplace_back(jacobian * start);
    float best = -HUGE_VALF;
    for (int a = -steps_a; a <= steps_a; ++a) {
      for (int b = -steps_b; b <= steps_b; ++b) {
        if (a * a + b * b > steps * steps + 1) continue;
        const Point trial(a * kLatticeStep, b * kLatticeStep);
        Window total = -shift_cost_;
        for (std::size_t i = 0; i < blocks_.size(); ++i) {
          total += window_of(blocks_[i], base[i] + jacobians_[i].middleCols<2>(first) * trial);
        }
        const auto score =
            static_cast<float>(total.maxCoeff() - stiffness_ * (first > kTurnAndZoom ? kShearStiffness : 1) *
                                                      trial.squaredNorm());
        if (score <= best) continue;
        best = score;
        Eigen::Index row = 0;
        Eigen::Index column = 0;
        total.maxCoeff(&row, &column);
        motion_ = start;
        motion_.segment<2>(first) += trial;
        motion_.head<2>() << static_cast<double>(column - kReach), static_cast<double>(row - kReach);
      }
    }
  }

  /// Fits each block's own best shift, with hardly a spring, and heeds the outliers less in each round.
  void follow_peaks() {
    constexpr double kChancePeak = 2.5;  // In standard deviations of the block's scores.
    constexpr double kSpring = 0.01;
    std::vector<Point> peaks;
    std::vector<double> weights;
    for (const Block& block : blocks_) {
      const std::optional<Eigen::Vector2i> peak = block.peak();
      const double z = peak ? block.at(peak->x(), peak->y()) / std::sqrt(block.variance) : 0;
      peaks.emplace_back(peak.value_or(Eigen::Vector2i::Zero()).cast<double>());
      weights.push_back(std::max(0.0, z - kChancePeak));
    }
    for (const double tolerance : {4.0, 3.0, 2.0, 1.5, 1.5, 1.0}) {  // Pixels.
      Curvature curvature = kSpring * Curvature::Identity();
      Motion slope = -kSpring * motion_;
      for (std::size_t i = 0; i < blocks_.size(); ++i) {
        const Point miss = peaks[i] - jacobians_[i] * motion_;
        const double weight = weights[i] / std::pow(1 + miss.squaredNorm() / (tolerance * tolerance), 2);
        curvature.noalias() += weight * jacobians_[i].transpose().lazyProduct(jacobians_[i]);
        slope += weight * jacobians_[i].transpose() * miss;
      }
      motion_.head(motions_) += step_for(curvature, slope);
    }
  }

  /// One Newton step on the sum of the scores, each taken as a quadratic round where its block now lands.
  void climb() {
    Curvature curvature = Curvature::Zero();
    Motion slope = Motion::Zero();
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
      const Point shift = jacobians_[i] * motion_;
      if (shift.cwiseAbs().maxCoeff() > Block::kZero - 1) continue;
      const int x = nearest(shift.x());
      const int y = nearest(shift.y());
      const auto at = [&](int dx, int dy) -> double { return blocks_[i].at(x + dx, y + dy); };
      const double xx = 2 * at(0, 0) - at(-1, 0) - at(1, 0);
      const double yy = 2 * at(0, 0) - at(0, -1) - at(0, 1);
      const double xy = (at(1, -1) + at(-1, 1) - at(1, 1) - at(-1, -1)) / 4;
      Eigen::Matrix2d bend;
      bend << xx, xy, xy, yy;
      const Point rise = Point(at(1, 0) - at(-1, 0), at(0, 1) - at(0, -1)) / 2 - bend * (shift - Point(x, y));
      const double least = (xx + yy) / 2 - std::sqrt((xx - yy) * (xx - yy) / 4 + xy * xy);
      bend.diagonal().array() += std::max(0.0, -least) + 0.02 * std::sqrt(blocks_[i].variance);
      curvature.noalias() += jacobians_[i].transpose().lazyProduct(bend * jacobians_[i]);
      slope += jacobians_[i].transpose() * rise;
    }
    Motion spring = Motion::Constant(2 * stiffness_);
    spring.tail<4>() *= kShearStiffness;
    slope -= spring.cwiseProduct(motion_);
    curvature.diagonal() += spring + Motion::Constant(1e-9);
    const Eigen::VectorXd step = step_for(curvature, slope);
    motion_.head(motions_) += step / std::max(1.0, step.norm());
  }

  [[nodiscard]] Matrix3 matrix() const {
    const Motion m = motion_ / radius_;
    Matrix3 about_centre = turn_by(m[2], 1 + m[3]);
    about_centre += (Matrix3() << m[4], m[5], motion_[0], m[5], -m[4], motion_[1],  //
                     -m[6] / radius_, -m[7] / radius_, 0)
                        .finished();
    return shift_by(centre_) * about_centre * shift_by(-centre_);
  }

 private:
  static constexpr int kReach = 3;  // Whole shifts tried: -3 to 4.
  using Window = Eigen::Array<float, 8, 8, Eigen::RowMajor>;
  using WindowOfScores = Eigen::Map<const Window, 0, Eigen::OuterStride<Block::kSide>>;

  [[nodiscard]] Eigen::VectorXd step_for(const Curvature& curvature, const Motion& slope) const {
    return Eigen::LLT<Eigen::MatrixXd>(curvature.topLeftCorner(motions_, motions_))
        .solve(slope.head(motions_));
  }

  static WindowOfScores window_of(const Block& block, const Point& shift) {
    constexpr int kRoom = Block::kZero - kReach;
    const int x = std::clamp(nearest(shift.x()), -kRoom, kRoom) + kRoom;
    const int y = std::clamp(nearest(shift.y()), -kRoom, kRoom) + kRoom;
    return WindowOfScores(&block.scores[y * Block::kSide + x]);
  }

  const std::vector<Block>& blocks_;
  int motions_;
  Point centre_{0, 0};
  double radius_;
  double stiffness_;
  Window shift_cost_;
  std::vector<Jacobian> jacobians_;

  Motion motion_ = Motion::Zero();
};

}  // namespace

Matrix3 best_correction(const std::vector<Block>& blocks, Transform transform) {
  Fit fit(blocks, transform);
  fit.search(kTurnAndZoom, 3);
  fit.search(kShear, 2);
  fit.search(kTilt, 2);
  for (int i = 0; i < 3; ++i) fit.climb();
  return fit.matrix();
}

Matrix3 bold_correction(const std::vector<Block>& blocks, Transform transform) {
  Fit fit(blocks, transform);
  fit.follow_peaks();
  return fit.matrix();
}

}  // namespace coalign
