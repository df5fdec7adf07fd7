// The vector kernels against plain loops. CTest runs this once for each instruction set.
#include "check.hpp"
#include "image/crop.hpp"
#include "image/plane.hpp"
#include "kernels/blocks.hpp"
#include "members/network/tensor.hpp"
#include "members/pattern.hpp"
#include "scenes.hpp"

using namespace coalign;

TEST(blur_is_a_gaussian_sum_with_repeated_borders) {
  for (const Size size : {Size{3, 5}, Size{17, 9}, Size{40, 4}, Size{83, 21}, Size{125, 3}}) {
    const Image image = scenes::noise(size.width, size.height, 1);
    const Image blurred = blur(image, 1.7);
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) {
        double total = 0;
        double weights = 0;
        for (int j = -4; j <= 4; ++j) {
          for (int i = -4; i <= 4; ++i) {
            const double weight = std::exp(-(i * i + j * j) / (2 * 1.7 * 1.7));
            total +=
                weight * image(std::clamp(x + i, 0, size.width - 1), std::clamp(y + j, 0, size.height - 1));
            weights += weight;
          }
        }
        CHECK_NEAR(blurred(x, y), total / weights, 1e-5);
      }
    }
  }
}

TEST(shrink_averages_the_area_that_a_pixel_covers) {
  const Image image = scenes::noise(100, 60, 2);
  for (const double factor : {0.1, 0.35, 0.5, 0.7, 1.25}) {
    const Image small = shrink(image, factor);
    const auto share = [&](int pixel, int cell) {
      return std::max(0.0,
                      std::min(pixel + 1.0, (cell + 1) / factor) - std::max<double>(pixel, cell / factor));
    };
    CHECK(small.width() == std::lround(100 * factor) && small.height() == std::lround(60 * factor));
    for (int cell = 0; cell < static_cast<int>(small.size()); cell += 37) {
      const int x = cell % small.width();
      const int y = cell / small.width();
      double total = 0;
      for (int i = 0; i < 6000; ++i) total += share(i % 100, x) * share(i / 100, y) * image.data()[i];
      CHECK_NEAR(small(x, y), total * factor * factor, 1e-4);
    }
  }
}

TEST(shrink_closes_small_gaps_and_keeps_large_ones) {
  Image image(64, 64, 3);
  image(41, 41) = std::nanf("");
  for (int y = 0; y < 64; ++y) std::fill_n(image.row(y), 16, std::nanf(""));
  const Image small = shrink(image, 0.25);
  CHECK(std::isnan(small(3, 8)));
  CHECK_NEAR(small(4, 8), 3, 1e-6);
  CHECK_NEAR(small(10, 10), 3, 1e-6);
}

TEST(warp_and_gradient_are_exact_on_a_ramp) {
  Image ramp(90, 70);
  for (int i = 0; i < 90 * 70; ++i) ramp.data()[i] = static_cast<float>(2 * (i % 90) - 3 * (i / 90));
  Matrix3 matrix = scenes::placing({90, 70}, 33, 1.2, Point(40, 45));
  matrix(2, 0) = 1e-3;
  const Image warped = warp(ramp, matrix, {101, 83});
  for (int i = 0; i < 101 * 83; ++i) {
    const Point from = map_point(invert(matrix), Point(i % 101, i / 101));
    const double outside = std::max((-from).maxCoeff(), (from - Point(89, 69)).maxCoeff());
    if (outside > 0.51) CHECK(std::isnan(warped.data()[i]));
    if (outside <= 0) CHECK_NEAR(warped.data()[i], 2 * from.x() - 3 * from.y(), 1e-3);
  }
  for (const ImageView view : {ramp.view(), ramp.view().crop(5, 5, 30, 20)}) {
    const Gradient g = gradient_of(view);
    CHECK_NEAR(g.dx(28, 18), 2, 1e-4);
    CHECK_NEAR(g.dy(1, 1), -3, 1e-4);
    CHECK(std::isnan(g.length(0, 7)) && std::isnan(g.length(view.width - 1, 7)) && g.dx(0, 7) == 0);
  }
}

TEST(a_wide_blur_of_a_narrow_view_reads_only_the_view) {
  for (const Size size : {Size{1, 1}, Size{15, 40}, Size{16, 17}, Size{33, 70}}) {
    const std::vector<float> pixels(static_cast<std::size_t>(size.area()), 3);  // With no slack after it.
    const ImageView view{pixels.data(), size.width, size.height, size.width};
    for (const Image& flat : {blur(view, 9), shrink(view, 1)}) {
      for (std::size_t i = 0; i < flat.size(); ++i) CHECK_NEAR(flat.data()[i], 3, 1e-5);
    }
  }
}

TEST(two_images_warp_together_as_each_does_alone) {
  const std::array images{scenes::noise(50, 41, 1), scenes::noise(50, 41, 2)};
  for (const Size size : {Size{5, 60}, Size{67, 59}}) {
    const Matrix3 matrix = scenes::placing({50, 41}, 110, 0.9, size.centre());
    const std::array<Image, 2> together = warp(images, matrix, size);
    for (const int k : {0, 1}) {
      const Image alone = warp(images.at(k), matrix, size);
      for (std::size_t i = 0; i < alone.size(); ++i) {
        const float value = together.at(k).data()[i];
        CHECK(std::isnan(value) ? std::isnan(alone.data()[i]) : std::abs(value - alone.data()[i]) < 1e-5F);
      }
    }
  }
}

TEST(a_padded_crop_fills_what_lies_outside) {
  const Image image = scenes::noise(6, 5, 1);
  for (const int left : {-20, -2, 3, 9}) {
    const Image crop = padded_crop(image, left, -1, {7, 8}, 42);
    for (int i = 0; i < 56; ++i) {
      const int x = left + i % 7;
      const int y = i / 7 - 1;
      CHECK(crop.data()[i] == (x >= 0 && x < 6 && y >= 0 && y < 5 ? image(x, y) : 42));
    }
  }
}

TEST(block_scores_are_sums_of_products) {
  const Image block = scenes::noise(11, 8, 3);
  const Image target = scenes::noise(26, 23, 4);
  Image scores(16, 16, 0);
  COALIGN_KERNEL(correlate_block)(plane_of(block), plane_of(target), scores.data());
  for (int shift = 0; shift < 256; ++shift) {
    double total = 0;
    for (int i = 0; i < 88; ++i) total += block.data()[i] * target(i % 11 + shift % 16, i / 11 + shift / 16);
    CHECK_NEAR(scores.data()[shift], total, 1e-4);
  }
}

TEST(fourier_correlation_is_the_direct_one_at_every_length) {
  constexpr int kRadius = 3;
  constexpr int kSide = 2 * kRadius + 1;
  const int lanes = COALIGN_KERNEL(lane_count)();
  const int lane = lanes - 1;
  const Image patterns = scenes::noise(2 * lanes, kSide * kSide, 5);
  int height = 48;
  for (const int width : kernels::kFourierLengths) {
    const Image scene = scenes::noise(width, 2 * height, 6);
    const int room = (width + 1) * (height + 1) * 4 * lanes;
    Image planes(room, 1), spectrum(room, 1), spectra(room, 1), scratch(room, 1);
    std::copy_n(scene.data(), scene.size(), planes.data());
    COALIGN_KERNEL(transform_scene)(planes.data(), planes.data() + width * height, {width, height},
                                    spectrum.data());
    COALIGN_KERNEL(transform_patterns)(patterns.data(), kRadius, {width, height}, spectra.data());
    const Image weights(height - 5, 4, 2);
    Image peaks(2 * lanes, 4), rows(2 * lanes, 4), energy(2 * lanes, 1);
    COALIGN_KERNEL(correlate)
    (spectrum.data(), spectra.data(), {width, height}, {1, 5, 4, height - 5, weights.data()}, false,
     scratch.data(), peaks.data(), rows.data(), energy.data());
    for (const int half : {0, 1}) {
      const int sign = 1 - 2 * half;
      double squares = 0;
      for (int x = 0; x < 4; ++x) {
        std::pair<double, int> best{0, 0};
        for (int y = 0; y < height - 5; ++y) {
          double total = 0;
          for (int i = 0; i < kSide * kSide; ++i) {
            const int u = (1 + x + sign * (i % kSide - kRadius) + width) % width;
            const int v = (5 + y + sign * (i / kSide - kRadius)) % height;
            total += 2 * (patterns(lane, i) * scene(u, v) + patterns(lanes + lane, i) * scene(u, height + v));
          }
          best = std::max(best, {total, y});
          squares += total * total;
        }
        CHECK_NEAR(peaks(half * lanes + lane, x), best.first, 1e-3);
        CHECK_NEAR(rows(half * lanes + lane, x), best.second, 0);
      }
      CHECK_NEAR(energy(half * lanes + lane, 0) / squares, 1, 1e-4);
    }
    height = width;
  }
}

TEST(a_layer_is_a_sum_over_its_taps) {
  Workers workers({1, {}});
  for (kernels::Layer layer : {kernels::Layer{5, 16, 4, 2, 1, true, nullptr},
                               {7, 48, 3, 1, 4, true, nullptr},
                               {3, 32, 1, 1, 1, false, nullptr}}) {
    const int taps = layer.side * layer.side * layer.inputs;
    const Image weights = scenes::noise(layer.outputs, taps + 1, 1);
    layer.weights = weights.data();
    for (const Size size : {Size{2, 3}, Size{27, 10}}) {
      const Image values = scenes::noise(size.width * layer.inputs, size.height, 2);
      Tensor in(size, layer.inputs);
      for (int y = 0; y < size.height; ++y) std::copy_n(values.row(y), values.width(), in.row(y).data());
      const Tensor out = in.through(layer, workers);
      const auto [width, height] = out.size();
      CHECK(width == size.width / layer.stride && height == size.height / layer.stride);
      for (int i = 0; i < width * height * layer.outputs; i += 5) {
        const int output = i % layer.outputs;
        const int x = i / layer.outputs % width;
        const int y = i / layer.outputs / width;
        double total = weights(output, taps);
        for (int tap = 0; tap < taps; ++tap) {
          const int middle = (layer.side - 1) / 2;
          const int column = x * layer.stride + (tap / layer.inputs % layer.side - middle) * layer.dilation;
          const int row = y * layer.stride + (tap / layer.inputs / layer.side - middle) * layer.dilation;
          if (column >= 0 && row >= 0 && column < size.width && row < size.height)
            total += weights(output, tap) * values(column * layer.inputs + tap % layer.inputs, row);
        }
        CHECK_NEAR(out.row(y)(output, x), layer.rectified ? std::max(total, 0.0) : total, 1e-4);
      }
    }
  }
}
