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
  const std::size_t first = batch * lanes;
  std::vector<std::array<Image, 2>> turned(std::min(lanes, turns_.angles.size() - first));
  const Image unused(side, side, 0);
  std::vector<const float*> channels(2 * lanes, unused.data());
  for (std::size_t lane = 0; lane < turned.size(); ++lane) {
    const Matrix3 canvas = shift_by(Point(radius_, radius_)) * turn_by(turns_.angles[first + lane]) *
                           stretch_ * cells_from_samples_;
    turned[lane] = warp_cells(samples_, cue_, canvas, {side, side});
    for (const int channel : {0, 1}) channels[2 * lane + channel] = turned[lane].at(channel).data();
  }
  Floats out = allocate_floats((unused.size() + lanes) * 2 * lanes);
  COALIGN_KERNEL(into_lanes)(channels.data(), side * side, out.get());
  return out;
}

}  // namespace coalign
