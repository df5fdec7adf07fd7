#include "members/subject.hpp"

#include <cmath>

namespace coalign {

Subject::Subject(ImageView pixels)
    : pyramid_(pixels), box_(Box::of(size_of(pixels))), centroid_(size_of(pixels).centre()) {
  constexpr int kSamplesAcross = 64;
  constexpr double kLongestPiece = 1.6;  // In widths of a strip.
  const int step = std::max(1, std::min(pixels.width, pixels.height) / kSamplesAcross);
  Box sampled{box_.high, box_.low};
  Point total(0, 0);
  double count = 0;
  for (int y = step / 2; y < pixels.height; y += step) {
    for (int x = step / 2; x < pixels.width; x += step) {
      if (std::isnan(pixels(x, y))) continue;
      const Point point(x, y);
      sampled = {sampled.low.cwiseMin(point), sampled.high.cwiseMax(point)};
      total += point;
      ++count;
    }
  }
  if (count > 0) {
    centroid_ = total / count;
    box_ = box_.within({sampled.low.array() - step, sampled.high.array() + step});
  }
  side_ = std::min(step * std::sqrt(std::max(count, 1.0)),
                   kLongestPiece * ((box_.high - box_.low).minCoeff() + 1));
}

Box Subject::core(double sides) const {
  return box_.within({centroid_.array() - sides * side_, centroid_.array() + sides * side_});
}

const OrientationField& Subject::field(int level) const {
  return fields_.at(level).get([&] { return usual_field(pyramid_.level(level)); });
}

OrientationField usual_field(ImageView image) {
  constexpr double kContrastRadius = 3;  // Pixels.
  return orientation_field(image, kContrastRadius);
}

}  // namespace coalign
