#include "coalign/members/network.hpp"

#include <array>
#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include "members/network/tensor.hpp"

namespace coalign {
namespace {

using kernels::Layer;

constexpr int kWidth = 48;
constexpr int kTraits = 32;
using Traits = Eigen::Array<float, kTraits, 1>;

// The first of each run of layers.
constexpr std::size_t kResiduals = 2;
constexpr std::size_t kProjection = 6;
constexpr std::size_t kHead = 7;
constexpr std::size_t kLast = 9;

// Inputs, outputs, side, stride, dilation, and whether it is rectified.
constexpr std::array<Layer, kLast + 1> kShapes{{
    {kCues, 16, 4, 2, 1, true, nullptr},
    {16, kWidth, 4, 2, 1, true, nullptr},
    {kWidth, kWidth, 3, 1, 1, true, nullptr},
    {kWidth, kWidth, 3, 1, 2, true, nullptr},
    {kWidth, kWidth, 3, 1, 4, true, nullptr},
    {kWidth, kWidth, 3, 1, 1, true, nullptr},
    {kWidth, kTraits, 1, 1, 1, false, nullptr},
    {2 * kTraits, kTraits, 1, 1, 1, true, nullptr},
    {kTraits, kTraits, 3, 1, 1, true, nullptr},
    {kTraits, 1, 1, 1, 1, false, nullptr},
}};

constexpr std::size_t weights_before(std::size_t place) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < place; ++i) {
    const Layer& shape = kShapes.at(i);
    count += static_cast<std::size_t>(shape.side * shape.side * shape.inputs + 1) * shape.outputs;
  }
  return count;
}

constexpr float kStoredUnit = 1024;
// NOLINTNEXTLINE(modernize-avoid-c-arrays): its length is checked
constexpr std::int16_t kStored[]{
#include "members/network/weights.inc"
};
static_assert(std::size(kStored) == weights_before(kShapes.size()), "the layers differ from those trained");

Layer layer_at(std::size_t place) {
  struct Weights {
    Weights() {
      for (std::size_t i = 0; i < values.size(); ++i)
        values.at(i) = static_cast<float>(kStored[i]) / kStoredUnit;
    }
    alignas(64) std::array<float, std::size(kStored)> values{};
  };
  static const Weights weights;
  Layer layer = kShapes.at(place);
  layer.weights = &weights.values.at(weights_before(place));
  return layer;
}

/// What the network makes of one image alone.
struct Description {
  Image cues;
  Tensor traits;

  [[nodiscard]] bool has_data(int x, int y) const {
    return cues((kPixelsPerCell * x + 1) * kCues + kContrastCue, kPixelsPerCell * y + 1) > 0;
  }
};

Description describe(ImageView image, Workers& workers) {
  Image cues = cues_of(image);
  Tensor features({image.width, image.height}, kCues);
  for (int y = 0; y < cues.height(); ++y) std::copy_n(cues.row(y), cues.width(), features.row(y).data());
  for (std::size_t place = 0; place < kProjection; ++place) {
    Tensor next = features.through(layer_at(place), workers);
    for (int y = 0; place >= kResiduals && y < next.size().height; ++y) next.row(y) += features.row(y);
    features = std::move(next);
  }
  return {std::move(cues), features.through(layer_at(kProjection), workers)};
}

/// Pools the cells' log-odds of a true pose, with the second image rolled down and right by so many cells.
double pooled_odds(const Description& first, const Description& second, std::array<int, 2> roll,
                   Workers& workers) {
  const Size size = first.traits.size();
  const auto before_roll = [](int index, int shift, int count) {
    return (index + shift * (count - 1)) % count;
  };
  Tensor joint(size, 2 * kTraits);
  std::vector<std::array<int, 2>> shared;
  for (int y = 0; y < size.height; ++y) {
    const int row = before_roll(y, roll[0], size.height);
    for (int x = 0; x < size.width; ++x) {
      const int column = before_roll(x, roll[1], size.width);
      const Traits a = first.traits.row(y).col(x);
      const Traits b = second.traits.row(row).col(column);
      joint.row(y).col(x) << a * b, a + b;
      if (first.has_data(x, y) && second.has_data(column, row)) shared.push_back({x, y});
    }
  }
  for (std::size_t place = kHead; place < kLast; ++place) joint = joint.through(layer_at(place), workers);
  const Eigen::Map<const Eigen::Array<float, kTraits + 1, 1>> last(layer_at(kLast).weights);
  double total = 0;
  for (const auto& [x, y] : shared)
    total += (joint.row(y).col(x) * last.head<kTraits>()).sum() + last[kTraits];
  return total * kPixelsPerCell / (kNetworkPixels * std::sqrt(shared.size() + 1));
}

}  // namespace

double network_opinion(ImageView first, ImageView second, Workers& workers) {
  if (first.width != second.width || first.height != second.height)
    throw std::invalid_argument("the network compares images of one size");
  std::array<Description, 2> described;
  workers.for_each(2, [&](int i) { described.at(i) = describe(i == 0 ? first : second, workers); });
  std::array<double, 2> odds{};
  workers.for_each(2, [&](int i) {
    odds.at(i) = pooled_odds(described[0], described[1], i == 0 ? std::array{0, 0} : kDecoyShift, workers);
  });
  return odds[0] - kDecoyShare * odds[1];
}

}  // namespace coalign
