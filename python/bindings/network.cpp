// What training and testing the network need of the core.
#include "coalign/members/network.hpp"
#include "bindings.hpp"
#include "coalign/members/matcher.hpp"

namespace coalign::bindings {

void bind_network(py::module_ m) {
  m.attr("CUES") = kCues;
  m.attr("CELL") = kPixelsPerCell;
  m.attr("DECOY_SHARE") = kDecoyShare;
  m.attr("DECOY_SHIFT") = kDecoyShift;
  m.attr("PIXELS_ACROSS") = kNetworkPixels;
  m.attr("CONTRAST_CUE") = kContrastCue;
  m.def("cues_of", [](const Pixels& image) { return array_of(cues_of(view_of(image))); });
  m.def("opinion", [](const Pixels& first, const Pixels& second) {
    Workers workers(interruptible(1));
    return network_opinion(view_of(first), view_of(second), workers);
  });
  m.def("cleaned", [](const Pixels& moving, const Pixels& fixed, const Matrix3& pose) {
    Workers workers(interruptible(1));
    const Matcher matcher(view_of(moving), view_of(fixed), {}, workers);
    const auto [first, second] = matcher.pixels_for(pose);
    return std::pair(array_of(first), array_of(second));
  });
}

}  // namespace coalign::bindings
