// Circular correlation of a scene with many patterns at once, one pattern in each vector lane.
//
// Scenes and patterns have two real channels. With H the Hartley transform, the spectrum
//   sum over channels of (H_scene(k) + i H_scene(-k)) H_pattern(k)
// transforms back to the correlation with the pattern in its real part, and with the pattern's half turn in
// its imaginary part. So one complex transform serves two angles.
//
// Every buffer is aligned to 64 bytes.
#pragma once

#include <cstddef>

#include "runtime/dispatch.hpp"

namespace coalign::kernels {

inline constexpr int kFourierLengths[] = {32, 48, 64, 80, 96, 128, 160};
inline constexpr int kLongestFourier = 160;

/// The size of a transform; each side is one of kFourierLengths.
struct Period {
  int width;
  int height;
};

/// The shifts that a correlation reports on.
struct ShiftWindow {
  int x;
  int y;
  int width;
  int height;
  const float* weights;  ///< [x][y]: multiplies each correlation.
};

template <Isa>
int lane_count();

/// From [lane][channel][count], by a pointer to each, to [count][channel][lane]. It reads and writes up to a
/// multiple of the lanes.
template <Isa>
void into_lanes(const float* const* channels, int count, float* out);

/// From patterns [2 radius + 1][2 radius + 1][channel][lane], centred on the origin, to their Hartley
/// transforms [height][width][channel][lane].
template <Isa>
void transform_patterns(const float* patterns, int radius, Period period, float* out);

/// From the channels of a scene, which are overwritten, to [height][width][channel][k, -k].
template <Isa>
void transform_scene(float* first, float* second, Period period, float* out);

/// For each column of the window, [x][pattern, half turn][lane]: the highest weighted correlation in `peaks`
/// and its row in `rows`. `energy`, [pattern, half turn][lane], is the sum of all their squares.
/// `scratch` holds 2 (width + 1) (height + 1) floats a lane.
template <Isa>
void correlate(const float* scene, const float* patterns, Period period, ShiftWindow window, bool either_sign,
               float* scratch, float* peaks, float* rows, float* energy);

}  // namespace coalign::kernels
