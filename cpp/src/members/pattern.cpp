#include "members/pattern.hpp"

#include <cmath>

namespace coalign {
namespace {

constexpr int kSamples = 2;       // Across a cell, so that turning blurs every angle alike.
constexpr double kRadius = 0.72;  // In sides: the half diagonal of a square.

}  // namespace

Pattern::Pattern(const Subject& subject, const Look& look, double cells, Turns turns)
    : cue_(look.cue), turns_(std::move(turns)) {
  const double factor = cells / subject.side();
  cells_from_pixels_ = turn_by(0, factor) * shift_by(-subject.centroid());
  cells_from_samples_ = cells_from_pixels_ * zoom_by(1 / (factor * kSamples));
  samples_ = cells_of(subject, look, factor, kSamples);
  radius_ = static_cast<int>(kRadius * cells);
  const Point centre = map_point(invert(cells_from_samples_), Point(0, 0));
  const double reach = (radius_ + 0.5) * kSamples;
  for (int y = 0; y < samples_.cover.height(); ++y) {
    for (int x = 0; x < samples_.cover.width(); ++x) {
      if ((Point(x, y) - centre).squaredNorm() < reach * reach) area_ += samples_.cover(x, y);
    }
  }
  area_ /= kSamples * kSamples;
}

void Pattern::stretch(double factor, double direction) {
  const Eigen::Vector3d axes(std::sqrt(factor), 1 / std::sqrt(factor), 1);
  stretch_ = turn_by(direction) * axes.asDiagonal() * turn_by(-direction);
}

int Pattern::batches() const {
  const int lanes = COALIGN_KERNEL(lane_count)();
  return (static_cast<int>(turns_.angles.size()) + lanes - 1) / lanes;
}

Floats Pattern::turned(int batch) const {
  const std::size_t lanes = COALIGN_KERNEL(lane_count)();
  const int side = 2 * radius_ + 1;
  const std::size_t size = static_cast<std::size_t>(side) * side;
  Floats out = allocate_floats(size * 2 * lanes);
  std::fill_n(out.get(), size * 2 * lanes, 0.0F);
  for (std::size_t lane = 0; lane < lanes && batch * lanes + lane < turns_.angles.size(); ++lane) {
    const double angle = turns_.angles[batch * lanes + lane];
    const Matrix3 canvas =
        shift_by(Point(radius_, radius_)) * turn_by(angle) * stretch_ * cells_from_samples_;
    const std::array<Image, 2> channels = warp_cells(samples_, cue_, canvas, {side, side});
    float* cell = out.get() + lane;
    for (std::size_t i = 0; i < size; ++i, cell += 2 * lanes) {
      cell[0] = channels[0].data()[i];
      cell[lanes] = channels[1].data()[i];
    }
  }
  return out;
}

}  // namespace coalign
