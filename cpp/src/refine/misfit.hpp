// How far the scene departs from the fitted transform. Both estimates are mean squares, in fixed pixels, and
// are zero unless they stand clear of chance.
#pragma once

#include <vector>

#include "refine/blocks.hpp"

namespace coalign::refining {

/// Pixels either way that gross_misfit searches; patches need a wider margin than this.
inline constexpr int kSearchReach = 6;

/// From the scores that a fit has left, which see displacements of up to about a pixel. Noise differs from
/// block to block but a misfit does not, so the scores of neighbours are multiplied.
[[nodiscard]] double local_misfit(const std::vector<Block>& residuals);

/// From a search around each block: the spread of shifts that makes all the correlations likeliest.
[[nodiscard]] double gross_misfit(Comparison& comparison, Method method, Workers& workers);

}  // namespace coalign::refining
