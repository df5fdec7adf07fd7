#pragma once

#include <array>

#include "coalign/geometry/transform.hpp"

namespace coalign {

/// An upright rectangle, in pixels.
struct Box {
  Point low;
  Point high;

  /// From the centre of an image's first pixel to that of its last.
  [[nodiscard]] static Box of(Size size) { return {Point(0, 0), 2 * size.centre()}; }
  /// There must be a point.
  template <class Points>
  [[nodiscard]] static Box around(const Points& points) {
    Box box{points.front(), points.front()};
    for (const Point& point : points) box = {box.low.cwiseMin(point), box.high.cwiseMax(point)};
    return box;
  }

  [[nodiscard]] std::array<Point, 4> corners() const {
    return {low, Point(high.x(), low.y()), Point(low.x(), high.y()), high};
  }
  [[nodiscard]] Box within(const Box& other) const {
    return {low.cwiseMax(other.low), high.cwiseMin(other.high)};
  }
  /// The box round this one's corners after a map.
  [[nodiscard]] Box mapped(const Matrix3& matrix) const {
    std::array<Point, 4> points = corners();
    for (Point& point : points) point = map_point(matrix, point);
    return around(points);
  }
};

}  // namespace coalign
