#pragma once

#include "coalign/image/image.hpp"

namespace coalign {

/// A vector at each pixel that survives a change of sensor: the gradient with its angle doubled, so that
/// contrast may reverse, and its length saturated at the local contrast, so that it is under 1.
struct OrientationField {
  Image cosine;    ///< Zero where there is no data.
  Image sine;      ///< Likewise.
  Image gradient;  ///< The gradient's own length; NaN where there is no data.
};

/// `contrast_radius` is the sigma, in pixels, of the neighbourhood that sets the local contrast. `smoothing`
/// is that of a blur beforehand. A gradient of `saturation` times the local contrast has a length of a half.
[[nodiscard]] OrientationField orientation_field(ImageView image, double contrast_radius,
                                                 double smoothing = 0.55, float saturation = 1);

}  // namespace coalign
