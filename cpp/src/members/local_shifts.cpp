#include "coalign/members/local_shifts.hpp"

#include <cmath>
#include <optional>

#include "members/blocks.hpp"
#include "members/subject.hpp"

namespace coalign {
namespace {

constexpr int kPeakRadius = 2;       ///< Shifts as near as this belong to one peak.
constexpr float kRivalShare = 0.8F;  ///< The most that any other shift may score, beside the best.

double vertex_of(float before, float at, float after) {
  return (after - before) / (4 * at - 2 * (before + after) + 1e-9);
}

std::optional<Point> distinct_peak(const Block& block) {
  const std::optional<Eigen::Vector2i> peak = block.peak();
  if (!peak) return std::nullopt;
  const int x = peak->x();
  const int y = peak->y();
  const float best = block.at(x, y);
  for (int v = -Block::kZero; v < Block::kSide - Block::kZero; ++v) {
    for (int u = -Block::kZero; u < Block::kSide - Block::kZero; ++u) {
      const bool apart = std::max(std::abs(u - x), std::abs(v - y)) > kPeakRadius;
      if (apart && block.at(u, v) > kRivalShare * best) return std::nullopt;
    }
  }
  return Point(x + vertex_of(block.at(x - 1, y), best, block.at(x + 1, y)),
               y + vertex_of(block.at(x, y - 1), best, block.at(x, y + 1)));
}

/// Adds the shifts that the two images show when reduced by `factor`.
void add_shifts(ImageView moving, ImageView fixed, const Matrix3& matrix, double across, double factor,
                Workers& workers, std::vector<LocalShift>& shifts) {
  const OrientationField source = usual_field(shrink(moving, factor));
  const Size size = size_of(source.gradient);
  const Matrix3 from_reduced = zoom_by(1 / factor);
  const Matrix3 to_padded = shift_by(Point::Constant(Block::kZero)) * zoom_by(factor);
  const OrientationField target =
      usual_field(warp(shrink(fixed, factor), to_padded * invert(matrix) * from_reduced,
                       {size.width + Block::kSide, size.height + Block::kSide}));
  const int half_block = static_cast<int>(std::sqrt(size.area()) / across / 2);
  for (const int start : {0, half_block}) {
    if (start >= std::min(size.width, size.height)) break;
    const auto part = [&](const Image& image, int margin = 0) {
      return image.view().crop(start + margin, start + margin, size.width - start, size.height - start);
    };
    const FieldView own{{part(source.cosine), part(source.sine)}, part(source.gradient)};
    const FieldView other{{part(target.cosine), part(target.sine)}, part(target.gradient, Block::kZero)};
    for (const Block& block : match_blocks(own, other, across, workers)) {
      if (const auto peak = distinct_peak(block)) {
        shifts.push_back({map_point(from_reduced, block.centre + Point::Constant(start)), *peak / factor});
      }
    }
  }
}

}  // namespace

std::vector<LocalShift> local_shifts(ImageView moving, ImageView fixed, const Matrix3& matrix, double across,
                                     Workers& workers) {
  std::vector<LocalShift> shifts;
  // Half the resolution reaches twice as far.
  for (const double factor : {1.0, 0.5}) add_shifts(moving, fixed, matrix, across, factor, workers, shifts);
  return shifts;
}

}  // namespace coalign
