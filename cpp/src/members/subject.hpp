#pragma once

#include <array>

#include "coalign/image/field.hpp"
#include "coalign/image/pyramid.hpp"
#include "geometry/box.hpp"

namespace coalign {

/// One image of a pair, with all that the members compute from it alone. Safe to share among threads.
class Subject {
 public:
  /// No-data must be NaN. The pixels must outlive the subject.
  explicit Subject(ImageView pixels);

  [[nodiscard]] const Pyramid& pyramid() const { return pyramid_; }
  /// The box round the pixels that have data.
  [[nodiscard]] const Box& box() const { return box_; }
  /// Their centre.
  [[nodiscard]] const Point& centroid() const { return centroid_; }
  /// The side of a square with as many pixels; for a strip, of the piece that a search can turn.
  [[nodiscard]] double side() const { return side_; }
  /// The part of box() within `sides` times side() of the centroid.
  [[nodiscard]] Box core(double sides) const;
  [[nodiscard]] const OrientationField& field(int level) const;

 private:
  Pyramid pyramid_;
  Box box_;
  Point centroid_;
  double side_;
  std::array<Lazy<OrientationField>, Pyramid::kLevels> fields_;
};

/// The field that every member compares.
[[nodiscard]] OrientationField usual_field(ImageView image);

}  // namespace coalign
