#include "coalign/image/field.hpp"

#include <vector>

#include "coalign/image/filters.hpp"
#include "kernels/gradient.hpp"
#include "runtime/sharing.hpp"

namespace coalign {
namespace {

/// Of the pixels that have data.
float mean_of(const Image& image) {
  std::vector<kernels::Tally> tallies((image.height() + kBandRows - 1) / kBandRows);
  in_bands(image.height(), image.width(), [&](int first, int last) {
    for (int y = first; y < last; y += kBandRows) {
      const std::size_t rows = std::min(kBandRows, last - y);
      tallies[y / kBandRows] = COALIGN_KERNEL(tally)(image.row(y), rows * image.width());
    }
  });
  double total = 0;
  double count = 1;
  for (const kernels::Tally& tally : tallies) {
    total += tally.total;
    count += tally.count;
  }
  return static_cast<float>(total / count);
}

}  // namespace

OrientationField orientation_field(ImageView image, double contrast_radius, double smoothing,
                                   float saturation) {
  // A share of the whole image's contrast is added to the local one, so that flat areas stay quiet.
  constexpr float kFloorShare = 0.2F;
  Gradient g = smoothing > 0 ? gradient_of(blur(image, smoothing)) : gradient_of(image);
  const float mean = mean_of(g.length);
  const std::size_t width = image.width;
  Image contrast(image.width, image.height);
  in_bands(image.height, image.width, [&](int first, int last) {
    COALIGN_KERNEL(fill_and_lift)(g.length.row(first), width * (last - first), mean, saturation,
                                  saturation * kFloorShare * mean, contrast.row(first));
  });
  contrast = blur(contrast, contrast_radius);
  in_bands(image.height, image.width, [&](int first, int last) {
    COALIGN_KERNEL(double_angle)(g.dx.row(first), g.dy.row(first), contrast.row(first),
                                 width * (last - first));
  });
  return {std::move(g.dx), std::move(g.dy), std::move(g.length)};
}

}  // namespace coalign
