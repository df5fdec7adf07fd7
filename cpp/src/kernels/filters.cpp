#include "kernels/filters.hpp"

#include "kernels/simd.hpp"

namespace coalign::kernels {
namespace {

/// Filters kLanes rows at a time. `down(y)` puts the pack at x of row y + i in columns[x + i]. These
/// are transposed, so that `across(x, tile)` filters the other axis with whole, aligned packs too. It may
/// read `margin` columns beyond either end.
template <class Down, class Across>
COALIGN_INLINE void filter_both_axes(int width, int margin, Pack* columns, const Down& down,
                                     const Across& across, Band out) {
  Pack tile[kLanes];
  for (int y = out.first; y < out.last; y += kLanes) {
    down(y);
    for (int x = 0; x < width; x += kLanes) {
      COALIGN_UNROLL
      for (int i = 0; i < kLanes; ++i) tile[i] = columns[x + i];
      transpose(tile);
      COALIGN_UNROLL
      for (int i = 0; i < kLanes; ++i) columns[pack_start(x, width) + i] = tile[i];
    }
    for (int k = 0; k < margin; ++k) {
      columns[-1 - k] = columns[0];
      columns[width + k] = columns[width - 1];
    }
    for (int start = 0; start < out.width; start += kLanes) {
      const int x = pack_start(start, out.width);
      across(x, tile);
      transpose(tile);
      if (out.width >= kLanes && y + kLanes <= out.last) {
        COALIGN_UNROLL
        for (int i = 0; i < kLanes; ++i) store(row_of(out, y + i) + x, tile[i]);
      } else {
        for (int i = 0; i < lesser(kLanes, out.last - y); ++i)
          store(row_of(out, y + i) + x, tile[i], out.width - x);
      }
    }
  }
}

constexpr int kOutputs = kLanes == 16 ? 8 : (kLanes == 1 ? 1 : 4);  // As many as the registers hold.

/// Neighbouring outputs of a symmetric filter of the packs `at(i)`. They share their loads.
template <class At>
COALIGN_INLINE void slide(const At& at, const float* taps, int radius, Pack* out) {
  Pack before[kOutputs];
  Pack after[kOutputs];
  Pack total[kOutputs];
  COALIGN_UNROLL
  for (int i = 0; i < kOutputs; ++i) {
    before[i] = after[i] = at(i);
    total[i] = taps[0] * before[i];
  }
  for (int first = 1; first <= radius; first += kOutputs) {
    COALIGN_UNROLL
    for (int step = 0; step < kOutputs; ++step) {  // Both are rings, so that no pack moves.
      const int k = first + step;
      if (k > radius) break;
      before[kOutputs - 1 - step] = at(-k);
      after[step] = at(kOutputs - 1 + k);
      COALIGN_UNROLL
      for (int i = 0; i < kOutputs; ++i) {
        total[i] +=
            taps[k] * (before[(i + kOutputs - 1 - step) % kOutputs] + after[(i + step + 1) % kOutputs]);
      }
    }
  }
  COALIGN_UNROLL
  for (int i = 0; i < kOutputs; ++i) out[i] = total[i];
}

/// The weighted mean of the values that are not NaN, or NaN if they weigh too little.
template <class Read>
COALIGN_INLINE Pack mean_over(Run run, float least_weight, const Read& read) {
  Pack total{};
  Pack weight{};
  const auto add = [&](int index, float share) {
    const Pack value = read(index);
    total = has_data(value) ? total + share * value : total;
    weight = has_data(value) ? weight + share : weight;
  };
  add(run.first, run.first_share);
  for (int index = run.first + 1; index < run.last; ++index) add(index, 1);
  add(run.last, run.last_share);
  return weight > least_weight ? total / weight : splat(kNoData);
}

}  // namespace

template <Isa>
bool rescale(const float* in, int count, float middle, float gain, float furthest, float* out) {
  int gaps = 0;
  for (int i = 0; i < count; ++i) {
    // Zero times an infinity is NaN.
    const float value = lesser(furthest, greater(-furthest, (in[i] - middle) * gain)) + 0 * in[i];
    out[i] = value;
    gaps += has_data(value) ? 0 : 1;
  }
  return gaps > 0;
}
COALIGN_EMIT(rescale);

template <Isa>
void convolve(Plane in, const float* taps, int radius, float* scratch, Band out) {
  Pack* const columns = reinterpret_cast<Pack*>(scratch) + radius + kLanes;
  const auto down = [&](int top) {
    for (int y = top; y < top + kLanes; y += kOutputs) {
      const auto each_pack = [&](const auto& row) {
        for (int x = 0; x < in.width; x += kLanes) {
          const float* const pixels = in.pixels + pack_start(x, in.width);
          slide([&](int i) { return load(pixels + row(y + i) * in.stride); }, taps, radius,
                columns + x + y - top);
        }
      };
      if (y >= radius && y + kOutputs + radius <= in.height) {
        each_pack([](int row) { return row; });
      } else {
        each_pack([&](int row) { return greater(0, lesser(row, in.height - 1)); });
      }
    }
  };
  const auto across = [&](int x, Pack* tile) {
    COALIGN_UNROLL
    for (int first = 0; first < kLanes; first += kOutputs) {
      const Pack* const here = columns + x + first;
      slide([&](std::ptrdiff_t i) { return here[i]; }, taps, radius, tile + first);
    }
  };
  filter_both_axes(in.width, radius + greater(0, kLanes - in.width), columns, down, across, out);
}
COALIGN_EMIT(convolve);

template <Isa>
void shrink(Plane in, const Run* rows, const Run* columns, float least_weight, float* scratch, Band out) {
  Pack* const means = reinterpret_cast<Pack*>(scratch);
  const auto down = [&](int top) {
    for (int i = 0; i < kLanes; ++i) {
      const Run run = rows[lesser(top + i, out.last - 1)];
      for (int x = 0; x < in.width; x += kLanes) {
        const float* const pixels = in.pixels + pack_start(x, in.width);
        means[x + i] = mean_over(run, least_weight, [&](int y) { return load(pixels + y * in.stride); });
      }
    }
  };
  const auto across = [&](int x, Pack* tile) {
    for (int i = 0; i < kLanes; ++i) {
      tile[i] =
          mean_over(columns[lesser(x + i, out.width - 1)], least_weight, [&](int k) { return means[k]; });
    }
  };
  filter_both_axes(in.width, 0, means, down, across, out);
}
COALIGN_EMIT(shrink);

}  // namespace coalign::kernels
