// The regular lone method's entry point for a dot product of bytes.
#include "kernels/vector/lone/entries.h"
#include "kernels/vector/lone/loops.h"

namespace plumb::PLUMB_ISA {

PLUMB_FLATTEN void conv_lone_dot(const KernelCall& call) { lone::convolve<QuadMath>(call); }

}  // namespace plumb::PLUMB_ISA
