// The families that only move elements.
#include "kernels/portable/movement.h"

#include "kernels/reference/copy.h"
#include "kernels/reference/gather.h"
#include "kernels/reference/indexing.h"
#include "kernels/reference/movement.h"
#include "kernels/reference/scatter.h"
#include "kernels/reference/slice.h"
#include "kernels/table/rows.h"
#include "kernels/vector/arithmetic/arithmetic.h"

namespace plumb::table {
namespace {

bool pads_with_a_constant(const PadParams& p) { return p.mode == PadMode::constant; }
bool pads_with_a_mirror(const PadParams& p) { return p.mode != PadMode::constant; }

bool selects_bytes_or_words(const SelectParams& p) {
  return p.element_bytes == 1 || p.element_bytes == 4;
}

bool moves_small_elements(const StridedCopyParams& p) {
  return p.run_bytes == 1 || p.run_bytes == 2 || p.run_bytes == 4;
}

}  // namespace

// clang-format off
PLUMB_FAMILY(copy,
    {PLUMB_REFERENCE(copy, "copy.cc")});

PLUMB_FAMILY(dynamic_slice,
    {PLUMB_REFERENCE(dynamic_slice, "slice.cc")});

PLUMB_FAMILY(gather,
    {PLUMB_REFERENCE(gather, "gather.cc")});

PLUMB_FAMILY(join,
    {PLUMB_PORTABLE(join, "movement.cc")});

PLUMB_FAMILY(one_hot,
    {PLUMB_REFERENCE(one_hot, "indexing.cc")});

PLUMB_FAMILY(pad,
    {PLUMB_PORTABLE(pad, "movement.cc"), pads_with_a_constant},
    {PLUMB_PORTABLE(mirror_pad, "movement.cc"), pads_with_a_mirror},
    {PLUMB_REFERENCE(pad, "movement.cc")});

PLUMB_FAMILY(reverse_sequence,
    {PLUMB_REFERENCE(reverse_sequence, "slice.cc")});

PLUMB_FAMILY(scatter,
    {PLUMB_REFERENCE(scatter, "scatter.cc")});

PLUMB_FAMILY(select_elements,
    PLUMB_VECTOR_ROWS(select_elements, "arithmetic/select.cc", selects_bytes_or_words),
    {PLUMB_REFERENCE(select_elements, "indexing.cc")});

PLUMB_FAMILY(strided_copy,
    {PLUMB_PORTABLE(strided_copy, "movement.cc")},
    {PLUMB_REFERENCE(strided_copy, "movement.cc")});

PLUMB_FAMILY(transposing_copy,
    PLUMB_VECTOR_ROWS(transposing_copy, "arithmetic/movement.cc",
                      moves_small_elements));

PLUMB_FAMILY(update_slice,
    {PLUMB_REFERENCE(update_slice, "indexing.cc")});
// clang-format on

}  // namespace plumb::table
