#pragma once

#include <vector>

#include "kernels/correlation.hpp"
#include "members/cells.hpp"

namespace coalign {

struct Turns {
  std::vector<double> angles;  ///< Radians.
  bool with_half_turns;        ///< Whether each angle stands for its opposite too, which costs nothing.
};

/// The image with the smaller footprint, as cells, turned to each of a list of angles.
class Pattern {
 public:
  /// `cells` is how many lie across its footprint.
  Pattern(const Subject& subject, const Look& look, double cells, Turns turns);

  /// Stretches the pattern by a factor along a direction, in radians, and keeps its area.
  void stretch(double factor, double direction);

  /// From the subject's pixels to cells about the pattern's centre, before any turn.
  [[nodiscard]] Matrix3 cells_from_pixels() const { return stretch_ * cells_from_pixels_; }
  [[nodiscard]] const Turns& turns() const { return turns_; }
  [[nodiscard]] Cue cue() const { return cue_; }
  [[nodiscard]] int radius() const { return radius_; }  ///< In cells; nothing lies beyond it.
  [[nodiscard]] double area() const { return area_; }   ///< In cells.
  /// Angles go in batches of one to a vector lane.
  [[nodiscard]] int batches() const;
  /// One batch, as kernels::transform_patterns takes it.
  [[nodiscard]] Floats turned(int batch) const;

 private:
  Cue cue_;
  Turns turns_;
  Matrix3 cells_from_pixels_;
  Matrix3 cells_from_samples_;
  Matrix3 stretch_ = Matrix3::Identity();
  Cells samples_;
  int radius_ = 0;
  double area_ = 0;
};

}  // namespace coalign
