// Prints billions of multiply-adds a second, on one thread: the processor's peak, then the search's
// correlation, the same counted as a direct sum, and block matching.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>

#include "image/plane.hpp"
#include "kernels/blocks.hpp"
#include "kernels/simd.hpp"
#include "members/pattern.hpp"

namespace {

using namespace coalign;

template <class Work>
double rate(double multiply_adds, const Work& work) {
  double least = HUGE_VAL;
  for (int round = 0; round < 300; ++round) {
    const auto start = std::chrono::steady_clock::now();
    work();
    least = std::min(least, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return multiply_adds / least / 1e9;
}

double peak() {
  constexpr int kChains = 12;
  constexpr int kSteps = 10000;
  volatile float unknown = 0.5F;
  return rate(1.0 * kChains * kSteps * kernels::kLanes, [&] {
    const kernels::Pack factor = kernels::splat(unknown);
    kernels::Pack sums[kChains];
    for (kernels::Pack& sum : sums) sum = kernels::splat(unknown);
    for (int step = 0; step < kSteps; ++step) {
      COALIGN_UNROLL
      for (kernels::Pack& sum : sums) sum = sum * factor + factor;
    }
    for (const kernels::Pack& sum : sums) unknown = kernels::sum(sum) / (2 * kernels::kLanes);
  });
}

/// Correlations a nanosecond, of a pattern with a scene 48 cells across.
double correlations() {
  const int lanes = COALIGN_KERNEL(lane_count)();
  const int room = 2 * lanes * 65 * 65;
  const Image scene(room, 1, 1), patterns(room, 1, 1);
  Image scratch(room, 1), peaks(room, 1), rows(room, 1), energy(room, 1);
  const Image weights(48, 48, 1);
  return rate(2.0 * lanes, [&] {
    COALIGN_KERNEL(correlate)
    (scene.data(), patterns.data(), {64, 64}, {0, 0, 48, 48, weights.data()}, false, scratch.data(),
     peaks.data(), rows.data(), energy.data());
  });
}

double blocks() {
  const Image block(40, 40, 1), target(55, 55, 1);
  Image scores(16, 16, 0);
  return rate(40 * 40 * 16 * 16,
              [&] { COALIGN_KERNEL(correlate_block)(plane_of(block), plane_of(target), scores.data()); });
}

}  // namespace

int main() {
  // Two angles share a product of 4 multiply-adds a frequency and 64 + 48 transforms of 5 n log2(n) flops.
  constexpr double kFourier = (4 * 64 * 64 + (64 + 48) * 2.5 * 64 * 6) / 2;
  constexpr double kDirect = 2.0 * 32 * 32 * 48 * 48;
  const double each = correlations();
  std::cout << peak() << ' ' << kFourier * each << ' ' << kDirect * each << ' ' << blocks() << '\n';
}
