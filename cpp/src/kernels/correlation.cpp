#include "kernels/correlation.hpp"

#include "kernels/fft.hpp"

namespace coalign::kernels {
namespace {

COALIGN_INLINE int negated(int index, int length) { return index == 0 ? 0 : length - index; }

/// Twice the Hartley transforms, at k, of the two channels of a signal whose Fourier transform is `here` at k
/// and `opposite` at -k.
template <class Pair>
COALIGN_INLINE Pair hartley(Pair here, Pair opposite) {
  return {(here.re + opposite.re) - (here.im - opposite.im),
          (here.im + opposite.im) + (here.re - opposite.re)};
}

struct Scalar {
  float re;
  float im;
};

/// Transforms each column of two planes in place.
void transform_columns(float* re, float* im, int width, int height) {
  Complex line[kLongestFourier];
  for (int x = 0; x < width; x += kLanes) {
    for (std::ptrdiff_t y = 0; y < height; ++y)
      line[y] = {load(re + y * width + x), load(im + y * width + x)};
    dft(height, line, 1, line, 1);
    for (std::ptrdiff_t y = 0; y < height; ++y) {
      store(re + y * width + x, line[y].re);
      store(im + y * width + x, line[y].im);
    }
  }
}

template <class Row>
COALIGN_INLINE void transpose_tile(const Row& row, float* out, std::ptrdiff_t out_stride) {
  Pack tile[kLanes];
  COALIGN_UNROLL
  for (int i = 0; i < kLanes; ++i) tile[i] = load(row(i));
  transpose(tile);
  COALIGN_UNROLL
  for (int i = 0; i < kLanes; ++i) store(out + i * out_stride, tile[i]);
}

/// Both sides are multiples of the lanes.
void transpose_plane(const float* in, std::ptrdiff_t columns, std::ptrdiff_t rows, float* out) {
  for (int y = 0; y < rows; y += kLanes) {
    for (int x = 0; x < columns; x += kLanes) {
      transpose_tile([&](int i) { return in + (y + i) * columns + x; }, out + x * rows + y, rows);
    }
  }
}

}  // namespace

template <Isa>
int lane_count() {
  return kLanes;
}
COALIGN_EMIT(lane_count);

template <Isa>
void into_lanes(const float* const* channels, int count, float* out) {
  for (std::ptrdiff_t at = 0; at < count; at += kLanes) {
    for (int channel = 0; channel < 2; ++channel) {
      transpose_tile([&](int lane) { return channels[2 * lane + channel] + at; },
                     out + (2 * at + channel) * kLanes, 2 * kLanes);
    }
  }
}
COALIGN_EMIT(into_lanes);

template <Isa>
void transform_patterns(const float* patterns, int radius, Period period, float* out) {
  const std::ptrdiff_t width = period.width;
  const int height = period.height;
  const std::ptrdiff_t side = 2 * radius + 1;
  const auto* in = reinterpret_cast<const Complex*>(patterns);
  auto* spectrum = reinterpret_cast<Complex*>(out);
  // Columns first and one at a time: a column of the spectrum lies in too few cache sets to work in.
  Complex line[kLongestFourier];
  for (int x = -radius; x <= radius; ++x) {
    for (int y = radius + 1; y < height - radius; ++y) line[y] = Complex{};
    for (int y = -radius; y <= radius; ++y)
      line[y < 0 ? y + height : y] = in[(y + radius) * side + x + radius];
    dft(height, line, 1, spectrum + (x < 0 ? x + width : x), width);
  }
  Complex opposite[kLongestFourier];
  for (int y = 0; 2 * y <= height; ++y) {
    Complex* row = spectrum + y * width;
    Complex* opposite_row = spectrum + negated(y, height) * width;
    for (int x = radius + 1; x < width - radius; ++x) row[x] = opposite_row[x] = Complex{};
    dft(period.width, row, 1, line, 1);
    dft(period.width, opposite_row, 1, opposite, 1);
    for (int x = 0; x < width; ++x) {
      const int minus_x = negated(x, period.width);
      row[x] = hartley(line[x], opposite[minus_x]);
      opposite_row[minus_x] = hartley(opposite[minus_x], line[x]);
    }
  }
}
COALIGN_EMIT(transform_patterns);

template <Isa>
void transform_scene(float* first, float* second, Period period, float* out) {
  const std::ptrdiff_t width = period.width;
  const std::ptrdiff_t height = period.height;
  const std::ptrdiff_t size = width * height;
  transform_columns(first, second, period.width, period.height);
  transpose_plane(first, width, height, out);
  transpose_plane(second, width, height, out + size);
  transform_columns(out, out + size, period.height, period.width);
  transpose_plane(out, height, width, first);
  transpose_plane(out + size, height, width, second);
  const float gain = 0.25F / static_cast<float>(size);  // Of both Hartley transforms, and the way back.
  for (int y = 0; y < height; ++y) {
    const float* const rows[2]{first + y * width, second + y * width};
    float opposites[2][kLongestFourier];
    for (int channel = 0; channel < 2; ++channel) {
      const float* const row = (channel == 0 ? first : second) + negated(y, period.height) * width;
      opposites[channel][0] = row[0];
      for (std::ptrdiff_t x = 1; x < width; ++x) opposites[channel][x] = row[width - x];
    }
    for (std::ptrdiff_t x = 0; x < width; ++x, out += 4) {
      const Scalar here{gain * rows[0][x], gain * rows[1][x]};
      const Scalar opposite{gain * opposites[0][x], gain * opposites[1][x]};
      const Scalar plus = hartley(here, opposite);
      const Scalar minus = hartley(opposite, here);  // NOLINT(readability-suspicious-call-argument): at -k
      out[0] = plus.re;
      out[1] = minus.re;
      out[2] = plus.im;
      out[3] = minus.im;
    }
  }
}
COALIGN_EMIT(transform_scene);

template <Isa>
void correlate(const float* scene, const float* patterns, Period period, ShiftWindow window, bool either_sign,
               float* scratch, float* peaks, float* rows, float* energy) {
  // The way back is the forward transform with real and imaginary parts swapped.
  const auto* pattern = reinterpret_cast<const Complex*>(patterns);
  auto* columns = reinterpret_cast<Complex*>(scratch);
  const std::ptrdiff_t stride = period.height + 1;
  Complex line[kLongestFourier];
  for (int y = 0; y < period.height; ++y) {
    for (int x = 0; x < period.width; ++x, ++pattern, scene += 4) {
      line[x] = {scene[1] * pattern->re + scene[3] * pattern->im,
                 scene[0] * pattern->re + scene[2] * pattern->im};
    }
    dft(period.width, line, 1, line, 1);
    for (int x = 0; x < window.width; ++x) columns[x * stride + y] = line[window.x + x];
  }
  const float mirror = either_sign ? -1 : 0;
  Pack squares[2]{};
  for (int x = 0; x < window.width; ++x, window.weights += window.height) {
    dft(period.height, columns + x * stride, 1, line, 1);
    Pack best[2]{};
    Pack best_row[2]{};
    Pack row{};
    for (int y = 0; y < window.height; ++y, row += 1) {
      const Pack values[2]{window.weights[y] * line[window.y + y].im,
                           window.weights[y] * line[window.y + y].re};
      for (int half = 0; half < 2; ++half) {
        const Pack value = greater(values[half], mirror * values[half]);
        squares[half] += values[half] * values[half];
        best_row[half] = value > best[half] ? row : best_row[half];
        best[half] = greater(value, best[half]);
      }
    }
    for (int half = 0; half < 2; ++half, peaks += kLanes, rows += kLanes) {
      store(peaks, best[half]);
      store(rows, best_row[half]);
    }
  }
  store(energy, squares[0]);
  store(energy + kLanes, squares[1]);
}
COALIGN_EMIT(correlate);

}  // namespace coalign::kernels
