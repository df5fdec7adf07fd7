#include "kernels/warp.hpp"

#include "kernels/simd.hpp"

namespace coalign::kernels {
namespace {

struct Interval {
  double low;
  double high;

  /// Keeps the part where slope x + offset is positive.
  void keep(double slope, double offset) {
    if (slope > 0) low = greater(low, -offset / slope);
    if (slope < 0) high = lesser(high, -offset / slope);
  }
};

/// Between the two floats of each pair.
COALIGN_INLINE Pack blend(const float* pairs, Pack across) {
  const Pack left = every_other<0>(load(pairs), load(pairs + kLanes), Lanes());
  const Pack right = every_other<1>(load(pairs), load(pairs + kLanes), Lanes());
  return left + across * (right - left);
}

/// Packs of outputs from several rows, so that the loops over them are long however short the rows are.
struct Queue {
  static constexpr int kPacks = 256 / kLanes;

  Pack u[kPacks];  ///< The homogeneous positions that they sample.
  Pack v[kPacks];
  Pack w[kPacks];
  std::ptrdiff_t offsets[kPacks];  ///< Of the outputs.
};

template <int Planes>
void sample(const Plane* in, const Queue& queue, int packs, const Band* out) {
  constexpr int kMost = Queue::kPacks * kLanes;
  const Plane plane = *in;
  const Pack right = splat(static_cast<float>(plane.width - 1));
  const Pack bottom = splat(static_cast<float>(plane.height - 1));
  Pack across[Queue::kPacks];  // NaN outside.
  Pack down[Queue::kPacks];
  int columns[kMost];
  int rows[kMost + 1];
  for (std::ptrdiff_t k = 0; k < packs; ++k) {
    const Pack scale = 1 / queue.w[k];
    const Pack u = queue.u[k] * scale;
    const Pack v = queue.v[k] * scale;
    const Pack near_u = lesser(greater(u, Pack{}), right);
    const Pack near_v = lesser(greater(v, Pack{}), bottom);
    const Pack outside = greater((u - near_u) * (u - near_u), (v - near_v) * (v - near_v));
    const auto column = lesser(converted<Integers>(near_u), plane.width - 2 - Integers{});
    const auto row = lesser(converted<Integers>(near_v), plane.height - 2 - Integers{});
    std::memcpy(columns + k * kLanes, &column, sizeof column);
    std::memcpy(rows + k * kLanes, &row, sizeof row);
    across[k] = (scale > 0 ? outside : splat(1)) <= 0.25F ? near_u - converted<Pack>(column) : splat(kNoData);
    down[k] = near_v - converted<Pack>(row);
  }
  rows[packs * kLanes] = -1;  // With a count, GCC would make this loop a slower one of vectors.
  float pairs[Planes][2][2 * kMost];
  const float* const pixels[2]{plane.pixels, in[Planes - 1].pixels};
  COALIGN_UNROLL
  for (std::ptrdiff_t i = 0; rows[i] >= 0; ++i) {
    const std::ptrdiff_t corner = rows[i] * plane.stride + columns[i];
    for (int p = 0; p < Planes; ++p) {
      std::memcpy(pairs[p][0] + 2 * i, pixels[p] + corner, 2 * sizeof(float));
      std::memcpy(pairs[p][1] + 2 * i, pixels[p] + plane.stride + corner, 2 * sizeof(float));
    }
  }
  for (int p = 0; p < Planes; ++p) {
    const Band band = out[p];
    for (std::ptrdiff_t k = 0; k < packs; ++k) {
      const Pack above = blend(pairs[p][0] + 2 * k * kLanes, across[k]);
      const Pack below = blend(pairs[p][1] + 2 * k * kLanes, across[k]);
      store(band.pixels + queue.offsets[k], above + down[k] * (below - above), band.width);
    }
  }
}

}  // namespace

template <Isa>
void warp_bilinear(const Plane* in, int count, const double* in_from_out, const Band* out) {
  const double* m = in_from_out;
  const int width = out->width;
  const auto flush = count == 1 ? sample<1> : sample<2>;
  const float slopes[3]{static_cast<float>(m[0]), static_cast<float>(m[3]), static_cast<float>(m[6])};
  for (int plane = 0; plane < count; ++plane) {
    float* const end = row_of(out[plane], out->last);
    for (float* pixel = row_of(out[plane], out->first); pixel != end; ++pixel) *pixel = kNoData;
  }
  Queue queue;
  int packs = 0;
  for (std::ptrdiff_t y = out->first; y < out->last; ++y) {
    const double u = m[1] * static_cast<double>(y) + m[2];
    const double v = m[4] * static_cast<double>(y) + m[5];
    const double w = m[7] * static_cast<double>(y) + m[8];
    Interval inside{0, static_cast<double>(width)};  // Of the image and one pixel round it.
    inside.keep(m[0] + m[6], u + w);
    inside.keep(m[3] + m[6], v + w);
    inside.keep(in->width * m[6] - m[0], in->width * w - u);
    inside.keep(in->height * m[6] - m[3], in->height * w - v);
    const int first = static_cast<int>(lesser<double>(inside.low, width));
    const int last = lesser(width, static_cast<int>(greater(inside.high, 0.0)) + 1);
    for (int start = first; start < last; start += kLanes) {
      const int x = pack_start(start, width);
      const Pack xs = static_cast<float>(x) + lane_numbers();
      queue.u[packs] = static_cast<float>(u) + slopes[0] * xs;
      queue.v[packs] = static_cast<float>(v) + slopes[1] * xs;
      queue.w[packs] = static_cast<float>(w) + slopes[2] * xs;
      queue.offsets[packs] = y * width + x;
      if (++packs < Queue::kPacks) continue;
      flush(in, queue, packs, out);
      packs = 0;
    }
  }
  flush(in, queue, packs, out);
}
COALIGN_EMIT(warp_bilinear);

}  // namespace coalign::kernels
