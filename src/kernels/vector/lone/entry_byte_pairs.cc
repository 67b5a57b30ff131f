// The regular lone method's entry point on x86 without a dot product of bytes.
#include "kernels/vector/lone/entries.h"
#include "kernels/vector/lone/loops.h"

namespace plumb::PLUMB_ISA {

PLUMB_FLATTEN void conv_lone_q8(const KernelCall& call) { lone::convolve<BytePairMath>(call); }

}  // namespace plumb::PLUMB_ISA
