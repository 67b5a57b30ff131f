// plumb._native, which only the package itself uses. _native.pyi describes it.
#include "compare.h"
#include "convolve.h"
#include "core/target.h"
#include "described.h"
#include "file.h"
#include "predictor.h"
#include "program.h"
#include "session.h"

NB_MODULE(_native, module) {
  using namespace plumb;
  // A model that a daemon thread or a global still holds at exit is no leak.
  nanobind::set_leak_warnings(false);
  python::bind_file(module);
  python::bind_program(module);
  python::bind_session(module);
  python::bind_described(module);
  python::bind_predictor(module);
  python::bind_compare(module);
  python::bind_convolve(module);
  module.attr("version") = PLUMB_VERSION;
  module.attr("default_max_loop_iterations") = kDefaultMaxLoopIterations;
  module.attr("min_sample_rate") = tasks::kMinSampleRate;
  module.attr("max_sample_rate") = tasks::kMaxSampleRate;
  module.def("targets", [] {
    nanobind::list names;
    for (const Target target : kTargets) {
      if (runs_here(target)) names.append(name_of(target));
    }
    return names;
  });
}
