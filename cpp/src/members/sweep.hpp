#pragma once

#include <limits>
#include <vector>

#include "coalign/runtime/workers.hpp"
#include "members/cells.hpp"

namespace coalign {

/// How a dense search looks at a pair.
struct Sweep {
  Look look;
  int cells;           ///< Across the image with the smaller footprint.
  int angles;          ///< In a full turn; even.
  double scale_step;   ///< The factor between the scales it tries.
  double overhang;     ///< How far outside the other image the smaller one's centre may lie, in its sides.
  double stretch = 1;  ///< If over 1, it tries the smaller image stretched this much, in several directions.
};

/// The similarities that a dense search tries.
struct SweepRange {
  std::vector<double> scales;  ///< Moving to fixed.
  double angle = 0;            ///< Radians.
  double angle_reach = kPi;    ///< Either way from `angle`.
  Point anchor{0, 0};          ///< A moving point...
  Point landing{0, 0};         ///< ...lands within `shift_reach` of this fixed point.
  double shift_reach = std::numeric_limits<double>::infinity();
};

struct Peak {
  Matrix3 matrix;
  double score;  ///< Roughly in standard deviations of a chance correlation.
};

/// The highest peaks of the correlation over every pose in the range, best first. Those far below an
/// overwhelming one are left out.
[[nodiscard]] std::vector<Peak> sweep(const Subject& moving, const Subject& fixed, const Sweep& how,
                                      const SweepRange& range, Workers& workers);

}  // namespace coalign
