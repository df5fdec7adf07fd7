#include "members/blocks.hpp"

#include <cmath>

#include "image/crop.hpp"
#include "image/plane.hpp"

namespace coalign {
namespace {

double shared_cover(ImageView a, ImageView b) {
  constexpr int kSamples = 4;
  int count = 0;
  for (int j = 0; j < kSamples; ++j) {
    for (int i = 0; i < kSamples; ++i) {
      const int x = (2 * i + 1) * a.width / (2 * kSamples);
      const int y = (2 * j + 1) * a.height / (2 * kSamples);
      count += std::isnan(a(x, y) + b(x, y)) ? 0 : 1;
    }
  }
  return static_cast<double>(count) / (kSamples * kSamples);
}

/// Centres the scores, and tempers them, so that a block of strong lines does not drown the others.
void settle(Block& block) {
  Eigen::Map<Eigen::Array<float, Block::kSide * Block::kSide, 1>> scores(block.scores.data());
  const float mean = scores.mean();
  const float spread = std::sqrt((scores - mean).square().mean());

  scores = (scores - mean) / std::sqrt(spread + 1e-20F);
  block.variance = spread;
}

}  // namespace

std::optional<Eigen::Vector2i> Block::peak() const {
  const auto best = static_cast<int>(std::max_element(scores.begin(), scores.end()) - scores.begin());
  const Eigen::Vector2i index(best % kSide, best / kSide);
  if (index.minCoeff() == 0 || index.maxCoeff() == kSide - 1) return std::nullopt;
  return index - Eigen::Vector2i::Constant(kZero);
}

Image padded_for_blocks(ImageView channel) {
  return padded_crop(channel, -Block::kZero, -Block::kZero,
                     {channel.width + Block::kSide, channel.height + Block::kSide}, 0);
}

std::vector<Block> match_blocks(const FieldView& moving, const FieldView& fixed, double across,
                                Workers& workers) {
  constexpr int kStep = kernels::kBlockRowStep;
  constexpr double kLeastCover = 0.15;
  const Size grid{moving.known.width, moving.known.height};
  const double wanted = std::min(std::sqrt(grid.area()) / across, 0.5 * std::min(grid.width, grid.height));
  const int side = kStep * std::max(2, static_cast<int>(std::lround(wanted / kStep)));
  std::vector<Block> blocks;
  std::vector<std::array<int, 4>> windows;
  blocks.reserve(static_cast<std::size_t>(grid.width / side + 1) * (grid.height / side + 1));
  for (int y = grid.height % kStep / 2; y + kStep <= grid.height; y += side) {
    for (int x = 0; x + kStep <= grid.width; x += side) {
      const int width = std::min(side, grid.width - x);
      const int height = std::min(side, (grid.height - y) / kStep * kStep);
      const double pixels =
          shared_cover(moving.known.crop(x, y, width, height), fixed.known.crop(x, y, width, height)) *
          width * height;
      if (pixels < kLeastCover * side * side) continue;
      blocks.push_back({Point(x + (width - 1) / 2.0, y + (height - 1) / 2.0), pixels, {}, 0});
      windows.push_back({x, y, width, height});
    }
  }
  workers.for_each(static_cast<int>(blocks.size()), [&](int i) {
    const auto [x, y, width, height] = windows[i];
    for (const int channel : {0, 1}) {
      COALIGN_KERNEL(correlate_block)(plane_of(moving.channels.at(channel).crop(x, y, width, height)),
                                      plane_of(fixed.channels.at(channel).crop(x, y, width, height)),
                                      blocks[i].scores.data());
    }
    settle(blocks[i]);
  });
  const auto flat = [](const Block& block) { return !(block.variance > 1e-3F); };
  blocks.erase(std::remove_if(blocks.begin(), blocks.end(), flat), blocks.end());
  return blocks;
}

}  // namespace coalign
