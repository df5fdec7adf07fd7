#pragma once

#include <vector>

#include "coalign/geometry/transform.hpp"
#include "coalign/image/image.hpp"
#include "coalign/runtime/workers.hpp"

namespace coalign {

/// How far one part of a scene departs from a pose, as by parallax. Both are in moving pixels.
struct LocalShift {
  Point centre;
  Point shift;  ///< The pose takes centre + shift to where the fixed image shows this part.
};

/// Matches overlapping blocks, about `across` of them side by side, within 14 pixels of where `matrix` puts
/// them. A block whose best shift does not stand out is left out, and one may appear twice.
[[nodiscard]] std::vector<LocalShift> local_shifts(ImageView moving, ImageView fixed, const Matrix3& matrix,
                                                   double across, Workers& workers);

}  // namespace coalign
