#include "image/cleaning.hpp"

#include <cmath>
#include <exception>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include "image/collar.hpp"
#include "kernels/filters.hpp"

namespace coalign {
namespace {

constexpr int kSmallestSide = 16;

/// About `wanted` of the pixels that have data, spread over the image.
std::vector<float> sample_of(ImageView image, std::size_t wanted) {
  const std::size_t size = static_cast<std::size_t>(image.width) * image.height;
  const std::size_t step = std::max<std::size_t>(1, size / wanted);
  std::vector<float> values;
  for (std::size_t start = 0; start + step <= size; start += step) {
    // Jittered, so that no regular pattern hides between the samples.
    const std::size_t at = start + (start * 2654435761U >> 8U) % step;
    const float value = image(static_cast<int>(at % image.width), static_cast<int>(at / image.width));
    if (std::isfinite(value)) values.push_back(value);
  }
  return values;
}

float quantile(std::vector<float>& values, double share) {
  const auto at =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

void check_size(ImageView image, const std::string& role) {
  if (image.pixels == nullptr || image.width <= 0 || image.height <= 0) {
    throw std::invalid_argument("the " + role + " image is empty");
  }
  if (std::min(image.width, image.height) < kSmallestSide) {
    throw std::invalid_argument("the " + role + " image is too small: " + std::to_string(image.width) +
                                " x " + std::to_string(image.height) + " pixels, where each side needs " +
                                std::to_string(kSmallestSide));
  }
}

struct Range {
  double low;
  double high;
};

/// The range that holds all but a few of the values.
Range range_of(ImageView image, const std::string& role) {
  check_size(image, role);
  constexpr std::size_t kSample = 1000;
  std::vector<float> values = sample_of(image, kSample);
  if (values.size() >= kSample / 4) {
    const Range range{quantile(values, 0.01), quantile(values, 0.99)};
    if (range.low < range.high) return range;
  }
  values = sample_of(image, std::numeric_limits<std::size_t>::max());
  if (values.empty()) throw std::invalid_argument("the " + role + " image is wholly masked or has no data");
  const auto [low, high] = std::minmax_element(values.begin(), values.end());
  if (*low == *high)
    throw std::invalid_argument("the " + role + " image is flat: every pixel has the same value");
  return {*low, *high};
}

/// Gives lone gaps the mean of two opposite neighbours: each would blank every filter that touches it.
void fill_pinholes(Image& image, int y) {
  for (int x = 1; x + 1 < image.width(); ++x) {
    if (!std::isnan(image(x, y))) continue;
    const float across = (image(x - 1, y) + image(x + 1, y)) / 2;
    image(x, y) = std::isnan(across) ? (image(x, y - 1) + image(x, y + 1)) / 2 : across;
  }
}

Image rescaled(ImageView image, Range range) {
  const auto middle = static_cast<float>((range.low + range.high) / 2);
  const auto gain = static_cast<float>(std::min(1e37, 1 / (range.high - range.low)));
  constexpr float kFurthest = 30;  // Ranges from the middle; it keeps every later sum finite.
  Image out(image.width, image.height);
  bool gaps_above = false;
  for (int y = 0; y < image.height; ++y) {
    const bool gaps = COALIGN_KERNEL(rescale)(image.row(y), image.width, middle, gain, kFurthest, out.row(y));
    if (gaps_above && y > 1) fill_pinholes(out, y - 1);
    gaps_above = gaps;
  }
  return out;
}

}  // namespace

std::array<Image, 2> cleaned_pair(ImageView moving, ImageView fixed, Workers& workers) {
  const std::array<ImageView, 2> views{moving, fixed};
  std::array<Image, 2> images;
  std::array<std::exception_ptr, 2>
      faults;  // If both are bad, the first is named, whichever thread is faster.
  workers.for_each(2, [&](int i) {
    try {
      images.at(i) = rescaled(views.at(i), range_of(views.at(i), i == 0 ? "moving" : "fixed"));
      mask_collar(images.at(i));
    } catch (const std::invalid_argument&) {
      faults.at(i) = std::current_exception();
    }
  });
  for (const std::exception_ptr& fault : faults) {
    if (fault) std::rethrow_exception(fault);
  }
  return images;
}

}  // namespace coalign
