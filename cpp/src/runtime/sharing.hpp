// For code that has no Workers at hand. Inside a task, idle threads of that task's Workers help; elsewhere
// all runs on the calling thread.
#pragma once

#include <functional>

namespace coalign {

/// Bands start at multiples of this, so that what a kernel does with whole vectors does not depend on them.
inline constexpr int kBandRows = 16;

/// Covers the rows of an image with calls of `band(first, last)`, where `last` is excluded. What a row gets
/// must not depend on its band.
void in_bands(int rows, double pixels_per_row, const std::function<void(int, int)>& band);

}  // namespace coalign
