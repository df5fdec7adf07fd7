#pragma once

#include "coalign/image/image.hpp"
#include "kernels/plane.hpp"
#include "runtime/sharing.hpp"

namespace coalign {

inline kernels::Plane plane_of(ImageView image) {
  return {image.pixels, image.width, image.height, image.stride};
}

/// Fills `out` in bands, by `filter(in, scratch, band)`: one of kernels/filters.hpp, with this radius.
template <class Filter>
void filter_in_bands(ImageView in, int radius, Image& out, const Filter& filter) {
  using kernels::kMostLanes;
  const Image with_slack = in.width < kMostLanes ? Image(in) : Image();
  const kernels::Plane plane = plane_of(in.width < kMostLanes ? with_slack.view() : in);
  in_bands(out.height(), static_cast<double>(in.width) * in.height / out.height(), [&](int first, int last) {
    Image scratch(kMostLanes, in.width + 2 * radius + 2 * kMostLanes);
    filter(plane, scratch.data(), kernels::Band{out.data(), out.width(), first, last});
  });
}

}  // namespace coalign
