// _native.Program: a compiled model.
#pragma once

#include <cstddef>
#include <vector>

#include "array.h"
#include "boundary.h"
#include "file.h"
#include "instance_pool.h"
#include "runtime/runner.h"

namespace plumb::python {

// Signatures go by their positions in CompiledModel::signatures.
class BoundProgram {
 public:
  // With `every_result`, each signature has the results of its operators as further outputs.
  BoundProgram(const File& source, nb::handle options, bool every_result);

  [[nodiscard]] const runtime::SharedModel& model() const { return model_; }

  // Returns a list of new arrays, or None unless `arrays` can be used as they are. The slow way to
  // find out why is in Python.
  nb::object run_on(runtime::Instance& instance, std::size_t signature,
                    const nb::tuple& arrays) const;
  // Likewise, on an instance that no other call is using. The model has no state.
  nb::object run(std::size_t signature, const nb::tuple& arrays);

  // Without arrays, on seeded random values. This and `layers` concern the default signature.
  [[nodiscard]] nb::tuple profile(const nb::tuple& arrays, double seconds) const;
  [[nodiscard]] nb::list layers() const;

  [[nodiscard]] nb::list signatures() const;

 private:
  // What Python needs to know of one signature's tensors.
  struct Ends {
    std::vector<TensorId> inputs;
    std::vector<TensorId> outputs;
    std::vector<ArrayMaker> output_makers = {};
  };

  std::vector<Ends> ends_;
  runtime::SharedModel model_;
  InstancePool instances_;
};

void bind_program(nb::module_& module);

}  // namespace plumb::python
