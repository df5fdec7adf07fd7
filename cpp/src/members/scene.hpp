#pragma once

#include <vector>

#include "members/pattern.hpp"
#include "members/sweep.hpp"

namespace coalign {

/// One axis of one transform's worth of a scene.
struct Span {
  int origin;  ///< The scene's cell at the transform's index 0.
  int length;  ///< Of the transform.
  int first;   ///< The first cell at which the pattern's centre is tried.
  int count;
};

/// The image with the larger footprint, at one scale.
struct Scene {
  double factor;  ///< Cells a pixel.
  int margin;     ///< Empty cells added on every side.
  Cells cells;
  Image weights;  ///< Turns a correlation into a score, by where the pattern's centre lies.
};

/// As much of a scene as one Fourier transform takes.
struct Tile {
  const Scene* scene;
  Span x;
  Span y;
};

/// Where the pattern's centre may lie in the scene, in its pixels.
struct Disc {
  Point centre;
  double radius;
};

[[nodiscard]] Scene scene_of(const Subject& subject, const Sweep& how, double factor, const Pattern& pattern,
                             const Disc& disc);

/// Tiles that cover every place allowed to the centre of a pattern of this radius.
[[nodiscard]] std::vector<Tile> tiles_of(const Scene& scene, int radius);

/// As kernels::correlate takes it.
[[nodiscard]] Floats spectrum_of(const Tile& tile);

}  // namespace coalign
