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

/// Collects packs of outputs from several rows, so that its loops are long however short the rows are.
template <int Planes>
class Sampler {
 public:
  Sampler(const Plane* in, const Band* out) : in_(in), out_(out) {}

  /// The pack at (x, y), from these homogeneous positions.
  void add(int x, int y, Pack u, Pack v, Pack w) {
    const Pack scale = 1 / w;
    u *= scale;
    v *= scale;
    const Pack near_u = lesser(greater(u, Pack{}), splat(static_cast<float>(in_->width - 1)));
    const Pack near_v = lesser(greater(v, Pack{}), splat(static_cast<float>(in_->height - 1)));
    const Pack outside = greater(greater(u - near_u, near_u - u), greater(v - near_v, near_v - v));
    const Integers column = lesser(converted<Integers>(near_u), in_->width - 2 - Integers{});
    const Integers row = lesser(converted<Integers>(near_v), in_->height - 2 - Integers{});
    std::memcpy(columns_ + packs_ * kLanes, &column, sizeof column);
    std::memcpy(rows_ + packs_ * kLanes, &row, sizeof row);
    across_[packs_] =
        (w > 0 ? outside : splat(1)) <= 0.5F ? near_u - converted<Pack>(column) : splat(kNoData);
    down_[packs_] = near_v - converted<Pack>(row);
    xs_[packs_] = x;
    ys_[packs_] = y;
    if (++packs_ == kPacks) flush();
  }

  void flush() {
    float pairs[Planes][2][2 * kPacks * kLanes];
    const std::ptrdiff_t stride = in_->stride;
    for (std::ptrdiff_t i = 0; i < packs_ * kLanes; ++i) {
      const std::ptrdiff_t corner = rows_[i] * stride + columns_[i];
      for (int plane = 0; plane < Planes; ++plane) {
        std::memcpy(pairs[plane][0] + 2 * i, in_[plane].pixels + corner, 2 * sizeof(float));
        std::memcpy(pairs[plane][1] + 2 * i, in_[plane].pixels + stride + corner, 2 * sizeof(float));
      }
    }
    for (std::ptrdiff_t k = 0; k < packs_; ++k) {
      for (int plane = 0; plane < Planes; ++plane) {
        const Pack above = blend(pairs[plane][0] + 2 * k * kLanes, across_[k]);
        const Pack below = blend(pairs[plane][1] + 2 * k * kLanes, across_[k]);
        store(row_of(out_[plane], ys_[k]) + xs_[k], above + down_[k] * (below - above), out_->width - xs_[k]);
      }
    }
    packs_ = 0;
  }

 private:
  static constexpr int kPacks = 256 / kLanes;

  Pack across_[kPacks];  // NaN outside.
  Pack down_[kPacks];
  int columns_[kPacks * kLanes];
  int rows_[kPacks * kLanes];
  int xs_[kPacks];
  int ys_[kPacks];
  const Plane* in_;
  const Band* out_;
  std::ptrdiff_t packs_ = 0;
};

template <int Planes>
void warp_planes(const Plane* in, const double* m, const Band* out) {
  const int width = out->width;
  const Pack lanes = lane_numbers();
  Sampler<Planes> sampler(in, out);
  for (int y = out->first; y < out->last; ++y) {
    const double u = m[1] * y + m[2];
    const double v = m[4] * y + m[5];
    const double w = m[7] * y + m[8];
    Interval inside{0, static_cast<double>(width)};  // Of the image and one pixel round it.
    inside.keep(m[0] + m[6], u + w);
    inside.keep(m[3] + m[6], v + w);
    inside.keep(in->width * m[6] - m[0], in->width * w - u);
    inside.keep(in->height * m[6] - m[3], in->height * w - v);
    const int first = static_cast<int>(lesser<double>(inside.low, width));
    const int last = lesser(width, static_cast<int>(greater(inside.high, 0.0)) + 1);
    for (int start = 0; start < width; start += kLanes) {
      const int x = pack_start(start, width);
      for (int plane = 0; plane < Planes; ++plane)
        store(row_of(out[plane], y) + x, splat(kNoData), width - x);
    }
    for (int start = first; start < last; start += kLanes) {
      const int x = pack_start(start, width);
      const auto along = [&](double slope, double offset) {
        return static_cast<float>(slope * x + offset) + static_cast<float>(slope) * lanes;
      };
      sampler.add(x, y, along(m[0], u), along(m[3], v), along(m[6], w));
    }
  }
  sampler.flush();
}

}  // namespace

template <Isa>
void warp_bilinear(const Plane* in, int count, const double* in_from_out, const Band* out) {
  (count == 1 ? warp_planes<1> : warp_planes<2>)(in, in_from_out, out);
}
COALIGN_EMIT(warp_bilinear);

}  // namespace coalign::kernels
