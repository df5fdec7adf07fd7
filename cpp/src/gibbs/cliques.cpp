#include "coalign/gibbs/cliques.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "gibbs/equalise.hpp"

namespace coalign::gibbs {
namespace {

constexpr std::size_t kColumns = 2 * kReach + 1;
constexpr std::size_t kOffsets = kColumns * (kReach + 1);

/// One byte for each level, so that a single addition counts a neighbour whatever its level.
using Tally = std::uint32_t;
static_assert(sizeof(Tally) == kLevels);
constexpr std::size_t kTallyLimit = 255;

/// Adds an object's pairs to the table of every offset, and returns its number of pixels.
double count_pairs(ImageView object, std::vector<Table>& counts) {
  const Image levels = levels_of(object);
  const std::size_t stride = object.width + kColumns;
  std::vector<Tally> padded(stride * (object.height + kReach));
  // Where each pixel's neighbours begin, by its level.
  std::vector<std::vector<std::size_t>> windows(kLevels);
  for (int y = 0; y < object.height; ++y) {
    for (int x = 0; x < object.width; ++x) {
      if (!std::isfinite(levels(x, y))) continue;
      const auto level = static_cast<std::size_t>(levels(x, y));
      padded[y * stride + x + kReach] = Tally{1} << (8 * level);
      windows[level].push_back(y * stride + x);
    }
  }
  double pixels = 0;
  for (int first = 0; first < kLevels; ++first) {
    const std::vector<std::size_t>& starts = windows[first];
    pixels += static_cast<double>(starts.size());
    for (std::size_t begin = 0; begin < starts.size(); begin += kTallyLimit) {
      std::vector<Tally> tallies(kOffsets);
      for (std::size_t i = begin; i < std::min(begin + kTallyLimit, starts.size()); ++i) {
        for (std::size_t dy = 0; dy <= kReach; ++dy) {
          Tally* row = &tallies[dy * kColumns];
          std::transform(row, row + kColumns, &padded[starts[i] + dy * stride], row, std::plus<>());
        }
      }
      for (std::size_t offset = 0; offset < kOffsets; ++offset) {
        for (int second = 0; second < kLevels; ++second) {
          counts[offset](first, second) +=
              static_cast<float>((tallies[offset] >> (8 * second)) & kTallyLimit);
        }
      }
    }
  }
  return pixels;
}

}  // namespace

Image levels_of(ImageView object) {
  Image levels = equalise(object);
  std::transform(levels.data(), levels.data() + levels.size(), levels.data(),
                 [](float rank) { return std::floor(rank * kLevels); });
  return levels;
}

std::vector<Family> clique_families(const std::vector<Image>& objects) {
  std::vector<Table> counts(kOffsets, Table::Zero());
  double pixels = 0;
  for (const Image& object : objects) pixels += count_pairs(object, counts);
  std::vector<Family> families;
  // The offsets before these are zero, or the reverse of a later one.
  for (std::size_t offset = kReach + 1; offset < kOffsets; ++offset) {
    const float pairs = counts[offset].sum();
    families.push_back({static_cast<int>(offset % kColumns) - kReach, static_cast<int>(offset / kColumns),
                        pairs / std::max(pixels, 1.0), counts[offset] / std::max(pairs, 1.0F)});
  }
  return families;
}

Image pixel_energies(ImageView object, const std::vector<Family>& neighbours) {
  const Image levels = levels_of(object);
  Image energies = levels;
  std::transform(energies.data(), energies.data() + energies.size(), energies.data(),
                 [](float level) { return level * 0; });
  for (const Family& family : neighbours) {
    const Table potential = family.potential();
    for (int y = 0; y + family.dy < object.height; ++y) {
      for (int x = std::max(0, -family.dx); x < object.width - std::max(0, family.dx); ++x) {
        const float first = levels(x, y);
        const float second = levels(x + family.dx, y + family.dy);
        if (std::isfinite(first + second)) {
          energies(x, y) += potential(static_cast<int>(first), static_cast<int>(second));
        }
      }
    }
  }
  return energies;
}

}  // namespace coalign::gibbs
