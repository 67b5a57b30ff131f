// Copies that swap the last two axes.
#include "kernels/api/movement.h"

#include "kernels/vector/arithmetic/arithmetic.h"
#include "kernels/vector/common/matrix_transpose.h"

namespace plumb::PLUMB_ISA {

void transposing_copy(const KernelCall& call) {
  for_each_box(box_of_tile(call), 1, [](const CopyBox& box) {
    const auto last = load<CopyAxis>(box.axes);
    transposer_for(box.run_bytes)({box.target, box.axis.target_step, last.count},
                                  {box.source, last.source_step, box.axis.count});
  });
}

}  // namespace plumb::PLUMB_ISA
