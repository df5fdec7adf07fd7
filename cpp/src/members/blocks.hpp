#pragma once

#include <array>
#include <optional>
#include <vector>

#include "coalign/geometry/transform.hpp"
#include "coalign/image/image.hpp"
#include "coalign/runtime/workers.hpp"
#include "kernels/blocks.hpp"

namespace coalign {

/// How well one block of the moving image matches the fixed image at each small shift.
struct Block {
  static constexpr int kSide = kernels::kBlockShifts;
  static constexpr int kZero = kSide / 2 - 1;  ///< The index of no shift.

  Point centre;                             ///< On the grid.
  double pixels;                            ///< How many of them have data in both images.
  std::array<float, kSide * kSide> scores;  ///< [dy][dx], less their mean, and weighted.
  float variance;                           ///< Of the scores.

  [[nodiscard]] float at(int dx, int dy) const { return scores[(dy + kZero) * kSide + dx + kZero]; }
  /// The shift (dx, dy) with the best score; none if it lies on the rim, beyond which there may be a better.
  [[nodiscard]] std::optional<Eigen::Vector2i> peak() const;
};

/// A field on a grid.
struct FieldView {
  std::array<ImageView, 2> channels;  ///< Zero where there is no data.
  ImageView known;                    ///< NaN where there is no data.
};

/// A copy with zeros round it, for the shifts that reach outside.
[[nodiscard]] Image padded_for_blocks(ImageView channel);

/// Cuts `moving` into about `across` by `across` blocks, and matches each. The channels of `fixed` are
/// windows of padded copies, so that their pixel (0, 0) is the shift of -Block::kZero.
[[nodiscard]] std::vector<Block> match_blocks(const FieldView& moving, const FieldView& fixed, double across,
                                              Workers& workers);

}  // namespace coalign
