#pragma once

#include "members/blocks.hpp"

namespace coalign {

/// The small map of the grid onto itself, of a family, under which the blocks score highest in all.
[[nodiscard]] Matrix3 best_correction(const std::vector<Block>& blocks, Transform transform);

/// The map that most of the blocks' own best shifts agree on. It reaches much further than best_correction(),
/// and is worth nothing unless single blocks match well.
[[nodiscard]] Matrix3 bold_correction(const std::vector<Block>& blocks, Transform transform);

}  // namespace coalign
