#include "coalign/image/filters.hpp"

#include <cmath>
#include <vector>

#include "image/plane.hpp"
#include "kernels/filters.hpp"
#include "kernels/gradient.hpp"

namespace coalign {

Image blur(ImageView image, double sigma) {
  if (!(sigma > 0) || image.width == 0 || image.height == 0) return Image(image);
  const int radius = std::max(1, static_cast<int>(2.5 * sigma));
  std::vector<float> taps(radius + 1);
  float total = -1;
  for (int k = 0; k <= radius; ++k) {
    taps[k] = static_cast<float>(std::exp(-0.5 * k * k / (sigma * sigma)));
    total += 2 * taps[k];
  }
  for (float& tap : taps) tap /= total;
  Image blurred(image.width, image.height);
  filter_in_bands(image, radius, blurred, [&](kernels::Plane in, float* scratch, kernels::Band out) {
    COALIGN_KERNEL(convolve)(in, taps.data(), radius, scratch, out);
  });
  return blurred;
}

Image local_mean(ImageView image, double sigma) {
  Image values(image.width, image.height);
  Image weights(image.width, image.height);
  for (int y = 0; y < image.height; ++y) {
    const float* in = image.row(y);
    float* value = values.row(y);
    float* weight = weights.row(y);
    for (int x = 0; x < image.width; ++x) {
      value[x] = std::isnan(in[x]) ? 0 : in[x];
      weight[x] = std::isnan(in[x]) ? 0.0F : 1.0F;
    }
  }
  values = blur(values, sigma);
  weights = blur(weights, sigma);
  for (std::size_t i = 0; i < values.size(); ++i) values.data()[i] /= weights.data()[i];
  return values;
}

Gradient gradient_of(ImageView image) {
  Gradient g{{image.width, image.height}, {image.width, image.height}, {image.width, image.height}};
  in_bands(image.height, image.width, [&](int first, int last) {
    COALIGN_KERNEL(gradient)(plane_of(image), first, last, g.dx.data(), g.dy.data(), g.length.data());
  });
  return g;
}

}  // namespace coalign
