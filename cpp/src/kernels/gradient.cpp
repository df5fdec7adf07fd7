#include "kernels/gradient.hpp"

#include "kernels/simd.hpp"

namespace coalign::kernels {
namespace {

void gradient_run(const float* above, const float* here, const float* below, std::ptrdiff_t count,
                  float* __restrict dx, float* __restrict dy, float* __restrict length) {
  constexpr float kSide = 3.0F / 32;
  constexpr float kMiddle = 10.0F / 32;
  for (std::ptrdiff_t x = 0; x < count; ++x) {
    const float falling = below[x + 1] - above[x - 1];
    const float rising = above[x + 1] - below[x - 1];
    const float gx = kSide * (falling + rising) + kMiddle * (here[x + 1] - here[x - 1]);
    const float gy = kSide * (falling - rising) + kMiddle * (below[x] - above[x]);
    const float norm = root(gx * gx + gy * gy);
    dx[x] = has_data(norm) ? gx : 0;
    dy[x] = has_data(norm) ? gy : 0;
    length[x] = norm;
  }
}

}  // namespace

template <Isa>
void gradient(Plane in, int first_row, int last_row, float* dx, float* dy, float* length) {
  const int top = greater(1, first_row);
  const int bottom = lesser(in.height - 1, last_row);
  // Rows with no gaps between them are one run, which leaves the vector loop no ragged ends.
  const int rows_per_run = in.stride == in.width ? greater(1, bottom - top) : 1;
  for (int y = top; y < bottom; y += rows_per_run) {
    const float* here = in.pixels + y * in.stride + 1;
    const std::ptrdiff_t at = static_cast<std::ptrdiff_t>(y) * in.width + 1;
    gradient_run(here - in.stride, here, here + in.stride,
                 static_cast<std::ptrdiff_t>(rows_per_run) * in.width - 2, dx + at, dy + at, length + at);
  }
  for (std::ptrdiff_t y = first_row; y < last_row; ++y) {
    const int step = y == 0 || y == in.height - 1 ? 1 : greater(1, in.width - 1);
    for (std::ptrdiff_t at = y * in.width; at < (y + 1) * in.width; at += step) {
      dx[at] = dy[at] = 0;
      length[at] = kNoData;
    }
  }
}
COALIGN_EMIT(gradient);

template <Isa>
void double_angle(float* dx, float* dy, const float* contrast, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const float x = dx[i];
    const float y = dy[i];
    const float divisor = x * x + y * y + contrast[i] * contrast[i];
    const float gain = divisor > 1e-30F ? 1 / divisor : 0;
    dx[i] = (x * x - y * y) * gain;
    dy[i] = 2 * x * y * gain;
  }
}
COALIGN_EMIT(double_angle);

template <Isa>
Tally tally(const float* values, std::size_t count) {
  Pack total{};
  Pack known{};
  for (std::size_t i = 0; i < count / kMostLanes * kMostLanes; i += kLanes) {
    const Pack pack = load(values + i);
    total = has_data(pack) ? total + pack : total;
    known = has_data(pack) ? known + 1 : known;
  }
  return {sum(total), sum(known)};
}
COALIGN_EMIT(tally);

template <Isa>
void fill_and_lift(const float* values, std::size_t count, float usual, float gain, float lift, float* out) {
  for (std::size_t i = 0; i < count; ++i) out[i] = gain * (has_data(values[i]) ? values[i] : usual) + lift;
}
COALIGN_EMIT(fill_and_lift);

template <Isa>
SharedSteps shared_steps(const float* a, const float* b, std::ptrdiff_t stride, int count, float bar,
                         float share, int* alike) {
  int strong_count = 0;
  int alike_count = 0;
  for (int x = 0; x < count; ++x) {
    const float ax = a[x + 1] - a[x];
    const float ay = a[x + stride] - a[x];
    const float bx = b[x + 1] - b[x];
    const float by = b[x + stride] - b[x];
    const float of_a = ax * ax + ay * ay;
    const float of_b = bx * bx + by * by;
    const int strong = static_cast<int>(of_a > bar) & static_cast<int>(of_b > bar);
    alike[x] =
        strong & static_cast<int>((ax - bx) * (ax - bx) + (ay - by) * (ay - by) < share * (of_a + of_b));
    strong_count += strong;
    alike_count += alike[x];
  }
  return {strong_count, alike_count};
}
COALIGN_EMIT(shared_steps);

template <Isa>
void turn_vectors(float* x, float* y, float cosine, float sine, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const float u = cosine * x[i] - sine * y[i];
    const float v = sine * x[i] + cosine * y[i];
    x[i] = has_data(u) ? u : 0;
    y[i] = has_data(v) ? v : 0;
  }
}
COALIGN_EMIT(turn_vectors);

}  // namespace coalign::kernels
