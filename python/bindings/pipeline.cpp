#include <pybind11/functional.h>

#include "bindings.hpp"
#include "coalign/survey.hpp"

namespace coalign::bindings {
namespace {

/// Calls `function(moving, fixed, rest...)` with the GIL released.
template <class Result, class... Rest>
auto on_pixels(Result (*function)(ImageView, ImageView, Rest...)) {
  return [function](const Pixels& moving, const Pixels& fixed, Rest... rest) {
    const ImageView moving_view = view_of(moving);
    const ImageView fixed_view = view_of(fixed);
    const py::gil_scoped_release released;
    return function(moving_view, fixed_view, rest...);
  };
}

}  // namespace

void bind_pipeline(py::module_ m) {
  m.attr("DEFAULT_TRANSFORM") = name_of(RegisterOptions().transform);
  py::class_<RegisterOptions>(m, "Options")
      .def(py::init([](std::string_view transform, const std::optional<Prior>& prior,
                       const OtherProposers& other_proposers, int threads) {
        RegisterOptions options;
        options.transform = transform_named(transform);
        options.prior = prior;
        options.other_proposers = other_proposers;
        options.execution = interruptible(threads);
        return options;
      }))
      .def_readwrite("mirror", &RegisterOptions::mirror)
      .def_readwrite("thorough", &RegisterOptions::thorough)
      .def(
          "use", [](RegisterOptions& self, const Ensemble& ensemble) { self.ensemble = &ensemble; },
          py::keep_alive<1, 2>());
  py::class_<Registration, Refinement>(m, "Registration")
      .def_readonly("ok", &Registration::ok)
      .def_readonly("confidence", &Registration::confidence)
      .def_readonly("reason", &Registration::reason)
      .def_readonly("proposers", &Registration::proposers);
  m.def("dense_proposers", &dense_proposers);
  m.def("judge_names", &judge_names);
  m.def("register", on_pixels(&register_images));
  m.def("survey", on_pixels(&survey));
  m.def("best_guesses", on_pixels(&best_guesses));
}

}  // namespace coalign::bindings
