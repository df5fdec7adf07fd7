#include <pybind11/pybind11.h>

// Declares and runs `bind_<part>`, which <part>.cpp defines, on the submodule of that name.
#define COALIGN_BIND(part)             \
  void bind_##part(pybind11::module_); \
  bind_##part(core.def_submodule(#part))

namespace coalign::bindings {

void bind_all(pybind11::module_& core) {
  COALIGN_BIND(geometry);
  COALIGN_BIND(solvers);
  COALIGN_BIND(appearance);
  COALIGN_BIND(parameters);
  COALIGN_BIND(refine);
  COALIGN_BIND(network);
  COALIGN_BIND(boosting);
  COALIGN_BIND(pipeline);
}

}  // namespace coalign::bindings

PYBIND11_MODULE(_core, core) { coalign::bindings::bind_all(core); }
