#pragma once

#include "kernels/plane.hpp"
#include "runtime/dispatch.hpp"

namespace coalign::kernels {

/// Samples one or two planes of one size and stride bilinearly where the row-major 3x3 matrix sends each
/// pixel of `out`, which has a band for each; NaN outside.
template <Isa>
void warp_bilinear(const Plane* in, int count, const double* in_from_out, const Band* out);

}  // namespace coalign::kernels
