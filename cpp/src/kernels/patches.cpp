#include "kernels/patches.hpp"

#include "kernels/simd.hpp"

namespace coalign::kernels {
namespace {

constexpr int kTaps = 8;
constexpr int kBefore = kTaps / 2 - 1;  // Taps before the pixel that a position falls in.
constexpr int kRun = 64;                // Pixels that a warp handles at once.

// A pack no longer than a row of taps.
#if defined(__AVX512F__)
using ShortPack [[gnu::vector_size(kTaps * sizeof(float))]] = float;
#else
using ShortPack = Pack;
#endif
constexpr int kShortLanes = sizeof(ShortPack) / sizeof(float);

COALIGN_INLINE ShortPack load_short(const float* from) {
  ShortPack pack;
  std::memcpy(&pack, from, sizeof pack);
  return pack;
}

COALIGN_INLINE void lagrange_weights(const float* fractions, float (&weights)[kTaps][kRun]) {
  constexpr float kDivisors[kTaps] = {-5040, 720, -240, 144, -144, 240, -720, 5040};
  for (int i = 0; i < kRun; i += kLanes) {
    const Pack position = load(fractions + i) + static_cast<float>(kBefore);
    Pack earlier[kTaps];
    Pack product = splat(1);
    COALIGN_UNROLL
    for (int tap = 0; tap < kTaps; ++tap) {
      earlier[tap] = product;
      product *= position - static_cast<float>(tap);
    }
    product = splat(1);
    COALIGN_UNROLL
    for (int tap = kTaps - 1; tap >= 0; --tap) {
      store(weights[tap] + i, earlier[tap] * product * (1 / kDivisors[tap]));
      product *= position - static_cast<float>(tap);
    }
  }
}

COALIGN_INLINE int round_down(float value) {
  const auto whole = static_cast<int>(value);
  return whole - static_cast<int>(value < static_cast<float>(whole));
}

/// Through 4 x 4 pixels, for where the larger kernel would reach an edge or a gap. `left` and `top` are of
/// that.
COALIGN_INLINE float cubic(Plane in, int left, int top, float across, float down) {
  left += kBefore - 1;
  top += kBefore - 1;
  if (left < 0 || top < 0 || left > in.width - 4 || top > in.height - 4) return kNoData;
  const auto through = [](const float* v, float t) {
    return (t * (t - 1) * ((t + 1) * v[3] - (t - 2) * v[0]) +
            3 * (t + 1) * (t - 2) * ((t - 1) * v[1] - t * v[2])) /
           6;
  };
  const float* pixels = in.pixels + top * in.stride + left;
  if (!has_data(pixels[0])) return kNoData;
  float rows[4];
  for (int y = 0; y < 4; ++y) rows[y] = through(pixels + y * in.stride, across);
  return through(rows, down);
}

/// A pure shift has the same weights everywhere, and so filters rows and columns in turn.
COALIGN_INLINE void shift_square(Plane in, int left, int top, float across, float down, int side,
                                 float* out) {
  const float fractions[kRun] = {across, down};
  float weights[kTaps][kRun];
  lagrange_weights(fractions, weights);
  const int first = lesser(greater(0, -left), side);
  const int last = greater(first, lesser(side, in.width - kTaps + 1 - left));
  const int upper = lesser(greater(0, -top), side);
  const int lower = last - first < kLanes ? upper : greater(upper, lesser(side, in.height - kTaps + 1 - top));
  const auto filter = [&weights](const float* from, std::ptrdiff_t step, int axis, int count, float* to) {
    for (int start = 0; start < count; start += kLanes) {
      const int x = pack_start(start, count);
      Pack total{};
      COALIGN_UNROLL
      for (int tap = 0; tap < kTaps; ++tap) total += weights[tap][axis] * load(from + tap * step + x);
      store(to + x, total);
    }
  };
  for (int i = 0; i < side * side; ++i) out[i] = kNoData;
  constexpr int kRows = 16;  // At once, so that no load waits for the stores before it.
  for (int band = upper; band < lower; band += kRows) {
    float lines[kRows][2 * kRun + kMostLanes];
    const int rows = lesser(kRows, lower - band);
    for (int y = 0; y < rows; ++y) {
      filter(in.pixels + (top + band + y) * in.stride + left + first, in.stride, 1, last - first + kTaps - 1,
             lines[y]);
    }
    for (int y = 0; y < rows; ++y) filter(lines[y], 1, 0, last - first, out + (band + y) * side + first);
  }
  int gaps = 0;
  for (int i = 0; i < side * side; ++i) gaps += static_cast<int>(!has_data(out[i]));
  for (int y = 0; gaps > 0 && y < side; ++y, out += side) {
    for (int start = 0; start < side; start += kLanes) {
      const int from = pack_start(start, side);
      if (side >= kLanes && has_data(sum(load(out + from)))) continue;
      for (int x = start; x < lesser(side, start + kLanes); ++x) {
        if (!has_data(out[x])) out[x] = cubic(in, left + x, top + y, across, down);
      }
    }
  }
}

/// Over one, two and three pixels either way.
struct Differences {
  Pack one;
  Pack two;
  Pack three;
};

COALIGN_INLINE Differences differences_at(const float* at, int step) {
  return {load(at + step) - load(at - step), load(at + 2 * step) - load(at - 2 * step),
          load(at + 3 * step) - load(at - 3 * step)};
}

/// An antisymmetric filter of seven taps, or the central difference where they lack data.
COALIGN_INLINE Pack derivative(const Differences& d, const float* taps) {
  const Pack full = taps[0] * d.one + taps[1] * d.two + taps[2] * d.three;
  return has_data(full) ? full : 0.5F * d.one;
}

COALIGN_INLINE Pack blend(Pack before, Pack here, Pack after) {
  return 0.5F * here + 0.25F * ((has_data(before) ? before : here) + (has_data(after) ? after : here));
}

constexpr int kBlockPacks = kBlockSide * kBlockSide / kLanes;

COALIGN_INLINE int offset_of(int pack, int stride) {
  return pack * kLanes / kBlockSide * stride + pack * kLanes % kBlockSide;
}

/// NaN where a pixel has no gradient, and zero elsewhere.
COALIGN_INLINE Pack gap_at(const float* at, int stride) {
  return 0.0F * (load(at) + load(at - 1) + load(at + 1) + load(at - stride) + load(at + stride));
}

}  // namespace

template <Isa>
void warp_lagrange(Plane in, const double* in_from_out, int side, float* out) {
  // Positions are taken from the first pixel's, so that floats hold them to a hundred-thousandth.
  const double* m = in_from_out;
  const auto base_x = static_cast<int>(lesser(greater(m[2] / m[8], -1e9), 1e9));
  const auto base_y = static_cast<int>(lesser(greater(m[5] / m[8], -1e9), 1e9));
  float local[9];
  for (int k = 0; k < 3; ++k) {
    local[k] = static_cast<float>((m[k] - base_x * m[6 + k]) / m[8]);
    local[3 + k] = static_cast<float>((m[3 + k] - base_y * m[6 + k]) / m[8]);
    local[6 + k] = static_cast<float>(m[6 + k] / m[8]);
  }
  const bool unturned = local[0] == 1 && local[1] == 0 && local[3] == 0 && local[4] == 1;
  if (unturned && local[6] == 0 && local[7] == 0 && side <= 2 * kRun &&
      local[2] * local[2] + local[5] * local[5] < 2) {
    const int x = round_down(local[2]);
    const int y = round_down(local[5]);
    shift_square(in, base_x + x - kBefore, base_y + y - kBefore, local[2] - static_cast<float>(x),
                 local[5] - static_cast<float>(y), side, out);
    return;
  }
  const float per_side = 1.0F / static_cast<float>(side);
  for (int first = 0; first < side * side; first += kRun) {
    int column[kRun];
    int row[kRun];
    int room[kRun];
    float across[kRun];
    float down[kRun];
    for (int i = 0; i < kRun; ++i) {
      const auto index = static_cast<float>(first + i);
      const auto y = static_cast<float>(static_cast<int>((index + 0.5F) * per_side));
      const float x = index - y * static_cast<float>(side);
      const float depth = greater(local[6] * x + local[7] * y + 1, 1e-6F);
      const float u = lesser(greater((local[0] * x + local[1] * y + local[2]) / depth, -1e9F), 1e9F);
      const float v = lesser(greater((local[3] * x + local[4] * y + local[5]) / depth, -1e9F), 1e9F);
      across[i] = u - static_cast<float>(round_down(u));
      down[i] = v - static_cast<float>(round_down(v));
      column[i] = round_down(u) + base_x - kBefore;
      row[i] = round_down(v) + base_y - kBefore;
      room[i] =
          lesser(lesser(column[i], in.width - kTaps - column[i]), lesser(row[i], in.height - kTaps - row[i]));
    }
    float weights[kTaps][kRun];
    float columns[kRun][kTaps];
    lagrange_weights(down, weights);
    for (int i = 0; i < kRun; ++i) {
      for (int part = 0; part < kTaps; part += kShortLanes) {
        ShortPack total = kNoData - ShortPack{};
        if (room[i] >= 0) {
          const float* pixels = in.pixels + row[i] * in.stride + column[i] + part;
          total = weights[0][i] * load_short(pixels);
          COALIGN_UNROLL
          for (int tap = 1; tap < kTaps; ++tap)
            total += weights[tap][i] * load_short(pixels + tap * in.stride);
        }
        std::memcpy(columns[i] + part, &total, sizeof total);
      }
    }
    lagrange_weights(across, weights);
    float values[kRun];
    for (int i = 0; i < kRun; ++i) {
      float total = 0;
      COALIGN_UNROLL
      for (int tap = 0; tap < kTaps; ++tap) total += weights[tap][i] * columns[i][tap];
      values[i] = total;
    }
    int gaps = 0;
    for (int i = 0; i < kRun; ++i) gaps += static_cast<int>(!has_data(values[i]) & (room[i] > -kBefore));
    for (int i = 0; gaps > 0 && i < kRun; ++i) {
      if (!has_data(values[i])) values[i] = cubic(in, column[i], row[i], across[i], down[i]);
    }
    for (int i = 0; i < kRun && first + i < side * side; i += kLanes) {
      store(out + first + i, load(values + i), side * side - first - i);
    }
  }
}
COALIGN_EMIT(warp_lagrange);

template <Isa>
void standardise_jointly(float* a, float* b, int count, Standard* of_a, Standard* of_b) {
  Pack valid{};
  for (int i = 0; i < count; i += kLanes) {
    const Pack gap = load(a + i) * 0.0F + load(b + i) * 0.0F;
    store(a + i, load(a + i) + gap);
    store(b + i, load(b + i) + gap);
    valid = has_data(gap) ? valid + 1.0F : valid;
  }
  const float pixels = sum(valid);
  for (int which = 0; which < 2; ++which) {
    float* values = which == 0 ? a : b;
    Pack total{};
    for (int i = 0; i < count; i += kLanes) total += has_data(load(values + i)) ? load(values + i) : Pack{};
    const float mean = sum(total) / pixels;
    Pack farthest{};
    for (int i = 0; i < count; i += kLanes) {
      farthest = greater(greater(load(values + i) - mean, mean - load(values + i)), farthest);
    }
    // Variation at the level of rounding error is no detail.
    const float spread = sum(farthest) / kLanes;
    const float gain = spread > 1e-6F * greater(mean, -mean) && spread > 1e-36F ? 1 / spread : 0;
    *(which == 0 ? of_a : of_b) = {mean, spread};
    for (int i = 0; i < count; i += kLanes) store(values + i, (load(values + i) - mean) * gain);
  }
}
COALIGN_EMIT(standardise_jointly);

template <Isa>
void diffuse(float* square, int side, int spacing, float* scratch) {
  const int count = side * side;
  const int step = spacing * side;
  float* middle = scratch + side;
  for (int i = 0; i < side; ++i) scratch[i] = middle[count + i] = kNoData;
  for (int i = 0; i < count; i += kLanes) {
    const float* at = square + i;
    store(middle + i, blend(load(i >= step ? at - step : at), load(at),
                            load(i + step + kLanes <= count ? at + step : at)));
  }
  for (int i = 0; i < count; i += kLanes) {
    store(square + i, blend(load(middle + i - spacing), load(middle + i), load(middle + i + spacing)));
  }
}
COALIGN_EMIT(diffuse);

template <Isa>
void block_moments(const float* a, const float* b, int stride, BlockMoments* moments) {
  Pack totals[6] = {};
  for (int i = 0; i < kBlockPacks; ++i) {
    const int at = offset_of(i, stride);
    const auto usable = has_data(gap_at(a + at, stride));
    const Pack p = load(a + at);
    const Pack q = load(b + at);
    const Pack terms[6] = {splat(1), p, q, p * p, p * q, q * q};
    COALIGN_UNROLL
    for (int k = 0; k < 6; ++k) totals[k] = usable ? totals[k] + terms[k] : totals[k];
  }
  *moments = {sum(totals[0]), sum(totals[1]), sum(totals[2]), sum(totals[3]), sum(totals[4]), sum(totals[5])};
}
COALIGN_EMIT(block_moments);

template <Isa>
void block_sums(const BlockPlanes& planes, const float* taps, Photometry match, BlockSums* sums) {
  constexpr float kExact[3] = {3.0F / 4, -3.0F / 20, 1.0F / 60};
  const bool smoothed = planes.smooth_a != planes.a;
  Pack residuals{};
  Pack values{};
  Pack scores[2] = {};
  Pack slopes[3] = {};
  Pack probes[3] = {};
  Pack plain[4] = {};
  Pack by_value[4] = {};
  for (int i = 0; i < kBlockPacks; ++i) {
    const int at = offset_of(i, planes.stride);
    const auto usable = has_data(gap_at(planes.a + at, planes.stride));
    const auto kept = [&usable](Pack value) { return usable ? value : Pack{}; };
    const Pack p = kept(match.gain * (load(planes.a + at) - match.centre_a));
    const Pack q = kept(load(planes.b + at) - match.centre_b);
    residuals += (q - p) * (q - p);
    values += (p + q) * (p + q);
    Pack of_a[4];  // The probe and then the gradient, along x and y.
    Pack of_b[4];
    Pack mean[4];
    COALIGN_UNROLL
    for (int axis = 0; axis < 2; ++axis) {
      const auto slopes_of = [&](const float* plane, const float* smooth, float gain, Pack* out) {
        const int step = axis == 0 ? 1 : planes.stride;
        const Differences sharp = differences_at(plane + at, step);
        out[axis] = kept(gain * derivative(smoothed ? differences_at(smooth + at, step) : sharp, taps));
        out[2 + axis] = kept(gain * derivative(sharp, kExact));
      };
      slopes_of(planes.a, planes.smooth_a, match.gain, of_a);
      slopes_of(planes.b, planes.smooth_b, 1, of_b);
    }
    COALIGN_UNROLL
    for (int k = 0; k < 4; ++k) {
      mean[k] = 0.5F * (of_a[k] + of_b[k]);
      plain[k] += mean[k];
      by_value[k] += mean[k] * (p + q);
    }
    scores[0] += mean[0] * (q - p);
    scores[1] += mean[1] * (q - p);
    probes[0] += mean[0] * mean[0];
    probes[1] += mean[0] * mean[1];
    probes[2] += mean[1] * mean[1];
    slopes[0] += of_a[0] * of_b[2] + of_b[0] * of_a[2];
    slopes[1] += of_a[0] * of_b[3] + of_b[0] * of_a[3] + of_a[1] * of_b[2] + of_b[1] * of_a[2];
    slopes[2] += of_a[1] * of_b[3] + of_b[1] * of_a[3];
  }
  *sums = {sum(residuals),
           sum(values),
           {sum(scores[0]), sum(scores[1])},
           {sum(slopes[0]) / 2, sum(slopes[1]) / 4, sum(slopes[2]) / 2},
           {sum(probes[0]), sum(probes[1]), sum(probes[2])},
           {sum(plain[0]), sum(plain[1]), sum(plain[2]), sum(plain[3])},
           {sum(by_value[0]), sum(by_value[1]), sum(by_value[2]), sum(by_value[3])}};
}
COALIGN_EMIT(block_sums);

template <Isa>
void block_correlations(const float* const* a, const float* const* b, int stride, int reach, float* out) {
  const auto dot = [stride](const float* const* p, int shift_p, const float* const* q, int shift_q) {
    Pack totals[4] = {};
    for (int y = 0; y < kBlockSide; y += 2) {
      for (int x = 0; x < kBlockSide; x += kLanes) {
        COALIGN_UNROLL
        for (int k = 0; k < 4; ++k) {
          const int at = (y + k / 2) * stride + x;
          const Pack product = load(p[k % 2] + at + shift_p) * load(q[k % 2] + at + shift_q);
          totals[k] = has_data(product) ? totals[k] + product : totals[k];
        }
      }
    }
    return sum(totals[0] + totals[1] + totals[2] + totals[3]);
  };
  const float scale = 1 / root(dot(a, 0, a, 0) * dot(b, 0, b, 0) + 1e-12F);
  for (int dy = -reach; dy <= reach; ++dy) {
    for (int dx = -reach; dx <= reach; ++dx) *out++ = scale * dot(a, dy * stride + dx, b, 0);
  }
}
COALIGN_EMIT(block_correlations);

}  // namespace coalign::kernels
